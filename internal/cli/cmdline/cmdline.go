// Package cmdline keeps the program's own options, which have two dashes,
// apart from adapter commands and card overrides, which have one.
package cmdline

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
)

// Program is embedded in a verb that runs a program. It receives the words
// after "--", which for any other verb are arguments like the rest.
type Program struct {
	Argv []string `kong:"-"`
}

func (p *Program) program() *Program { return p }

// Exact is a kong option that takes strings byte for byte. Without it kong
// replaces what is not UTF-8, in a file name or a key.
var Exact = kong.KindMapper(reflect.String, kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(token.String())
	}
	return err
}))

// Grammar returns a new Verbs for kong, cut down to one verb if the first
// argument names it. Kong takes milliseconds to study them all, which is much
// of the time that one message takes.
func Grammar[Verbs any](first string) any {
	for field := range reflect.TypeFor[Verbs]().Fields() {
		if strings.ToLower(field.Name) == first {
			return reflect.New(reflect.StructOf([]reflect.StructField{field})).Interface()
		}
	}
	return new(Verbs)
}

// Parse parses args with options and arguments in any order. An option's
// value may start with a dash, but may not be empty. Its errors are fault.Usage.
func Parse(parser *kong.Kong, args []string) (*kong.Context, error) {
	line := line{verb: parser.Model.Node}
	if err := line.sort(args); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(line.forKong())
	if err != nil {
		return nil, line.usage("%w", err)
	}
	if program := programOf(line.verb); program != nil {
		program.Argv = line.program
	}
	return parsed, nil
}

// line is a command line, sorted.
type line struct {
	verb      *kong.Node
	path      []string // the words that lead to verb
	options   []string // each as one word
	arguments []string
	program   []string
}

func (l *line) forKong() []string {
	args := slices.Concat(l.path, l.options)
	if len(l.arguments) == 0 {
		return args
	}
	return slices.Concat(args, []string{"--"}, l.arguments)
}

func (l *line) sort(args []string) (err error) {
	for len(args) > 0 && err == nil {
		word := args[0]
		args = args[1:]
		switch {
		case word == "--" && programOf(l.verb) != nil:
			l.program, args = args, nil
		case word == "--":
			l.arguments, args = append(l.arguments, args...), nil
		case l.asksForHelp(word, args):
			l.options = append(l.options, "--help")
		case strings.HasPrefix(word, "--"):
			args, err = l.option(word, args)
		case l.verb.Leaf():
			l.arguments = append(l.arguments, word)
		default:
			err = l.descend(word)
		}
	}
	switch {
	case err != nil:
		return err
	case slices.Contains(l.options, "--help"):
		l.options, l.arguments = []string{"--help"}, nil
	case !l.verb.Leaf() && l.verb.DefaultCmd == nil:
		return l.needsVerb()
	case l.verb.Leaf() && len(l.verb.Positional) == 0 && len(l.arguments) > 0:
		return l.usage("%s takes options only, and they start with two dashes", l.verb.Path())
	case len(l.arguments) == 0 && len(l.verb.Positional) > 0 && l.verb.Positional[0].Required:
		return l.usage("%s needs %s", l.verb.Path(), strings.ToUpper(l.verb.Positional[0].Name))
	}
	return nil
}

// asksForHelp leaves -h with a value to the adapter, which reads it as -H.
func (l *line) asksForHelp(word string, rest []string) bool {
	switch word {
	case "help":
		return !l.verb.Leaf()
	case "-h":
		return len(rest) == 0 || len(l.path) == 0
	}
	return word == "-help" || word == "-?"
}

func (l *line) option(word string, rest []string) ([]string, error) {
	name, value, hasValue := strings.Cut(word[2:], "=")
	flags := flagsFor(l.verb)
	i := slices.IndexFunc(flags, func(flag *kong.Flag) bool { return flag.Name == name })
	switch {
	case word == "--version" && len(l.path) == 0:
		return rest, l.descend(name)
	case i < 0:
		return nil, l.unknownOption(name, flags)
	case flags[i].IsBool():
		l.options = append(l.options, word)
		return rest, nil
	case hasValue:
	case len(rest) == 0 || strings.HasPrefix(rest[0], "--"):
		return nil, l.usage("%s needs a value", word)
	default:
		value, rest = rest[0], rest[1:]
	}
	return rest, l.setOption(flags[i], value)
}

// setOption refuses what kong would pass over in silence. With an unset
// variable, --file "$OUT" would commit messages that went to standard output.
func (l *line) setOption(flag *kong.Flag, value string) error {
	start := "--" + flag.Name + "="
	repeated := slices.ContainsFunc(l.options, func(option string) bool { return strings.HasPrefix(option, start) })
	switch {
	case value == "":
		return fault.Hint(fault.New(fault.Usage, "the value of --%s is empty", flag.Name), "give it one, or leave the option out")
	case repeated && !flag.IsCumulative():
		return fault.Hint(fault.New(fault.Usage, "--%s is given twice", flag.Name), "keep one of them")
	}
	l.options = append(l.options, start+value)
	return nil
}

func (l *line) descend(word string) error {
	for _, child := range l.verb.Children {
		if strings.EqualFold(child.Name, word) {
			l.verb, l.path = child, append(l.path, child.Name)
			return nil
		}
	}
	switch {
	case plainWord.MatchString(word):
		return suggesting(l.usage("unknown verb %q", word), "", word, verbNames(l.verb))
	case l.verb.DefaultCmd == nil:
		return l.needsVerb()
	}
	l.arguments = append(l.arguments, word)
	return l.descend(l.verb.DefaultCmd.Name)
}

// plainWord matches what is safe to repeat in an error. Anything else may be
// a command string, with a password in it.
var plainWord = regexp.MustCompile(`^[a-zA-Z][a-zA-Z-]*$`)

func (l *line) needsVerb() error {
	return l.usage("a verb must come first: %s", strings.Join(verbNames(l.verb), ", "))
}

func (l *line) unknownOption(name string, flags []*kong.Flag) error {
	var names []string
	for _, flag := range flags {
		names = append(names, flag.Name)
	}
	// After an adapter command the word may be its value, and so a password.
	mayBeValue := len(l.arguments) > 0 && isCommandName(l.arguments[len(l.arguments)-1])
	if mayBeValue || !plainWord.MatchString(name) {
		return suggesting(
			fault.Refuse("a word with two dashes is not one of this verb's options",
				"adapter commands have one dash; if it is a value, put all the commands in one string and quote it there"),
			"--", name, names)
	}
	err := l.usage("unknown option --%s", name)
	if name == strings.ToUpper(name) {
		return fault.Hint(err, "adapter commands have one dash: -%s", name)
	}
	return suggesting(err, "--", name, names)
}

func isCommandName(word string) bool {
	name, found := strings.CutPrefix(word, "-")
	return found && plainWord.MatchString(name)
}

func (l *line) usage(format string, args ...any) error {
	return fault.Hint(fault.New(fault.Usage, format, args...), "see %s --help", l.verb.FullPath())
}

func suggesting(err error, dashes, word string, among []string) error {
	if nearest := suggest.Nearest(word, among); len(nearest) > 0 {
		return fault.Hint(err, "did you mean %s%s?", dashes, strings.Join(nearest, " or "+dashes))
	}
	return err
}

// flagsFor returns the options of a verb, of those above it, and, since an
// option may come before its verb, of those below it.
func flagsFor(verb *kong.Node) []*kong.Flag {
	flags := slices.Concat(verb.AllFlags(false)...)
	for _, leaf := range verb.Leaves(false) {
		flags = append(flags, slices.Concat(leaf.AllFlags(false)...)...)
	}
	return flags
}

func verbNames(parent *kong.Node) (names []string) {
	for _, child := range parent.Children {
		if !child.Hidden {
			names = append(names, child.Name)
		}
	}
	return names
}

func programOf(verb *kong.Node) *Program {
	if !verb.Target.CanAddr() {
		return nil
	}
	if runner, ok := verb.Target.Addr().Interface().(interface{ program() *Program }); ok {
		return runner.program()
	}
	return nil
}
