package cmdline

import (
	"strings"
	"sync"
	"unicode/utf8"

	"kafka-adapter/commands"
	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// CommandString makes one command string of a program's arguments. Each is a whole
// string of commands, a bare word, or @file for the commands in a file. A bare
// word stays one value even if it holds spaces or quotes.
func CommandString(args []string) (string, error) {
	if len(args) > 1 && strings.HasPrefix(args[0], "'") && strings.HasSuffix(args[len(args)-1], "'") {
		// Windows' cmd splits at spaces inside single quotes, and leaves the quotes.
		args = []string{strings.Join(args, " ")}
	}
	parts := make([]string, len(args))
	wantsValue := false
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "@") && !wantsValue:
			text, err := readCommandFile(arg[1:])
			if err != nil {
				return "", err
			}
			parts[i] = unwrapped(text)
		case i == 0 || !wantsValue && beginsWithCommand(arg):
			parts[i] = unwrapped(arg)
		default:
			parts[i] = bareWord(arg)
		}
		wantsValue = endsWantingValue(parts[i])
	}
	return strings.Join(parts, " "), nil
}

// unwrapped drops enclosing quotes, and keeps the line breaks before them so
// that errors name the right line.
func unwrapped(text string) string {
	start, end := textfile.Unwrap(text)
	return strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:end]
}

// commandOf returns the command that a word names, or the zero Command.
func commandOf(word string) commands.Command {
	name, dashed := textfile.CutDash(word)
	name = "-" + strings.TrimSuffix(name, "+")
	for _, command := range commandTable() {
		if dashed && isNamed(command, name) {
			return command
		}
	}
	return commands.Command{}
}

var commandTable = sync.OnceValue(commands.Table)

func isNamed(command commands.Command, word string) bool {
	return word != "" && (strings.EqualFold(word, command.Name) || strings.EqualFold(word, command.LongName))
}

func beginsWithCommand(arg string) bool {
	fields := strings.FieldsFunc(arg, textfile.IsSpace)
	return len(fields) > 0 && commandOf(fields[0]).Name != ""
}

func endsWantingValue(text string) bool {
	fields := strings.FieldsFunc(text, textfile.IsSpace)
	if len(fields) == 0 {
		return false
	}
	form := commandOf(fields[len(fields)-1]).Value
	return form != "" && !strings.HasPrefix(form, "[")
}

// bareWord quotes an argument where it would not read back as it is. A shell
// leaves typographic quotes alone, so they are still to be honoured.
func bareWord(arg string) string {
	first, _ := utf8.DecodeRuneInString(arg)
	last, _ := utf8.DecodeLastRuneInString(arg)
	if first >= utf8.RuneSelf && strings.ContainsRune(textfile.Closers(first), last) {
		return arg
	}
	if arg == "" || strings.ContainsFunc(arg, textfile.IsSpace) || strings.ContainsAny(arg, `"'`) {
		return `"` + strings.ReplaceAll(arg, `"`, `""`) + `"`
	}
	return arg
}

// readCommandFile returns a file's text with its comment lines emptied.
func readCommandFile(path string) (string, error) {
	text, err := textfile.Read(textfile.UnderHome(path))
	if err != nil {
		return "", fault.New(fault.Usage, "cannot read the commands: %w", err)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimLeftFunc(line, textfile.IsSpace), "#") {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n"), nil
}
