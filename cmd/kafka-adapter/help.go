package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/console"
)

const overview = `Connects transformation maps to Apache Kafka, in the command language of the Kafka adapter of IBM Transformation Extender.`

const firstSteps = `
Examples:
  kafka-adapter broker &
  echo hello | kafka-adapter put -SRV localhost -TP greetings
  kafka-adapter get -SRV localhost -TP greetings -AOR earliest

The program's own options have two dashes, and adapter commands have one.
"kafka-adapter explain --help" lists the adapter commands.
KAFKA_ADAPTER_DEFAULTS may hold those that you always give, such as -SRV.

Exit codes:
   0 success                      9 target not available
   1 interrupted                 11 an output could not be built
   3 file could not be loaded    12 source not available
   7 no such card                30 FAIL was called
   8 invalid input               56 invalid command or option
`

// ourTerms rewords kong's help, since here a command is an adapter command.
var ourTerms = strings.NewReplacer(
	"[<commands> ...] [flags]", "[--options] [COMMANDS...]", "<commands> ... [flags]", "[--options] COMMANDS...", "<commands> ...", "COMMANDS...   ", "<command>", "VERB",
	"\nCommands:", "\nVerbs:", "on a command.", "on a verb.", "\nFlags:", "\nOptions:", "[flags]", "[--options]")

// sided is a verb whose help lists the adapter commands of one side, or of both.
type sided interface{ side() commands.Side }

// choosy is a sided verb that has no use for some commands of its side, and gives others a meaning of its own.
type choosy interface {
	takes(commands.Command) bool
	reword(commands.Command) commands.Command
}

func printHelp(con *console.Console, options kong.HelpOptions, ctx *kong.Context) error {
	var text strings.Builder
	ctx.Stdout = &text
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	if err := con.Printf("%s", ourTerms.Replace(text.String())); err != nil {
		return err
	}
	verb := ctx.Selected()
	if verb == nil {
		return con.Printf("%s", firstSteps)
	}
	if _, ok := verb.Target.Addr().Interface().(sided); ok {
		reword := func(c commands.Command) commands.Command { return c }
		if chooser, ok := verb.Target.Addr().Interface().(choosy); ok {
			reword = chooser.reword
		}
		return con.Printf("\nAdapter commands:\n%s", describeCommands(commandsOf(verb), reword))
	}
	if len(commandsOf(verb)) > 0 {
		return con.Printf("\n\"kafka-adapter explain --help\" lists the adapter commands.\n")
	}
	return nil
}

// commandsOf returns the adapter commands that a verb takes.
func commandsOf(verb *kong.Node) []commands.Command {
	if len(verb.Positional) == 0 || verb.Positional[0].Name != "commands" {
		return nil
	}
	side := commands.EitherSide
	if v, ok := verb.Target.Addr().Interface().(sided); ok {
		side = v.side()
	}
	chooser, chooses := verb.Target.Addr().Interface().(choosy)
	return slices.DeleteFunc(commands.Table(), func(c commands.Command) bool {
		if chooses && !chooser.takes(c) {
			return true
		}
		return side != commands.EitherSide && c.Side != commands.EitherSide && c.Side != side
	})
}

func describeCommands(table []commands.Command, reword func(commands.Command) commands.Command) string {
	var text strings.Builder
	for _, c := range table {
		c = reword(c)
		text.WriteString("  " + strings.TrimSpace(c.Name+" "+c.Value))
		if c.Default != "" {
			text.WriteString("  (" + c.Default + ")")
		}
		text.WriteString("\n      " + c.Summary + "\n")
	}
	return text.String()
}
