package commands

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// maxProperties keeps a data file, named by mistake, from drawing a warning for every line.
const maxProperties = 2000

// saveAsUTF8 is the hint for a value that Java may have written in ISO 8859-1.
const saveAsUTF8 = `save the file with the encoding UTF-8, or write such characters as escapes: \u00f6 for ö`

// fileProperties reads the file that -APF names.
func (d *draft) fileProperties(e *entry) ([]property, error) {
	if e == nil || e.userDefault { // that one has been read already
		return nil, nil
	}
	if err := d.apply(e); err != nil {
		return nil, err
	}
	if e.values[0].missing != nil {
		d.gaps.others = true
		return nil, nil
	}
	path := resolvePath(e.values[0].text, e.dir)
	text, err := textfile.ReadUnchecked(path)
	if err != nil {
		return nil, unreadable(e, path, err)
	}
	if strings.Contains(text, hole) {
		return nil, fault.Refuse(e.String()+" is not a properties file in UTF-8", "save text with the encoding UTF-8; stores and certificates follow -TSL or -KSL")
	}
	if strings.HasPrefix(text, "-----BEGIN") {
		return nil, fault.Refuse(e.String()+" is not a properties file", "stores and certificates follow -TSL or -KSL")
	}
	lines := logicalLines(text)
	if len(lines) > maxProperties {
		return nil, fault.Refuse(fmt.Sprintf("%v holds more than the limit of %d properties", e, maxProperties), "check that it is the right file")
	}
	var all []property
	for _, line := range lines {
		where := placeInFile(e.shown(), line.number)
		key, value, err := parseLine(line.text)
		if err != nil {
			return nil, fault.Refuse(fmt.Sprintf("%v %s", err, where()), `write key=value, and double each \ that stands for itself`)
		}
		if wrapped := wrappedKey(key, value); wrapped != "" {
			return nil, fault.Refuse("expected key=value "+where(), "did you mean "+wrapped+"? Write it alone at the start of the line")
		}
		all = append(all, property{
			key:    key,
			value:  word{text: value, shown: value, where: where},
			origin: fromFile,
			// Java looks for a relative path in the working directory, and people often mean the file's own.
			dirs:    []string{e.dir, filepath.Dir(path)},
			notUTF8: !utf8.ValidString(line.text),
		})
	}
	return all, nil
}

// wrappedKey finds a property written in another language's syntax, such as
// "export acks=1" or `"acks": 1,`. Passing over such a file could drop its security.
func wrappedKey(key, value string) string {
	if key == "export" || key == "set" || key == "-" {
		key, _, _ = strings.Cut(strings.ReplaceAll(value, ":", "="), "=")
	} else if !strings.ContainsAny(key, `"'`) {
		return ""
	}
	return meantProperty(strings.ToLower(strings.Trim(key, `{"' `)))
}

func unreadable(e *entry, path string, err error) error {
	reason := err.Error()
	var pathError *fs.PathError
	if errors.As(err, &pathError) {
		reason = path + ": " + pathError.Err.Error()
	}
	if w := e.values[0]; w.text != w.shown {
		reason = strings.ReplaceAll(reason, path, w.shown)
	}
	return fault.Refuse("cannot read the file of -APF "+e.where()+": "+reason, "")
}

type logicalLine struct {
	number int // of its first line in the file
	text   string
}

// logicalLines joins continued lines and drops comments, as Java does. The
// library would too, but it keeps no line numbers and cannot continue a key.
func logicalLines(text string) []logicalLine {
	var lines []logicalLine
	var joined strings.Builder
	number, first := 0, 0
	for line := range strings.SplitSeq(text+"\n", "\n") {
		number++
		line = strings.TrimLeftFunc(line, textfile.IsSpace)
		if joined.Len() == 0 {
			first = number
			if isComment(line) {
				continue
			}
		}
		// Java takes a backslash before trailing spaces for an escape, which nobody means.
		content := strings.TrimRightFunc(line, textfile.IsSpace)
		if backslashes := len(content) - len(strings.TrimRight(content, `\`)); backslashes%2 == 1 {
			joined.WriteString(content[:len(content)-1])
			continue
		}
		joined.WriteString(line)
		if joined.Len() > 0 {
			lines = append(lines, logicalLine{first, joined.String()})
		}
		joined.Reset()
	}
	return lines
}

// isComment adds ; and // to Java's marks. Java reads those lines as keys that nothing uses.
func isComment(line string) bool {
	return line == "" || strings.ContainsAny(line[:1], "#!;") || strings.HasPrefix(line, "//")
}

var (
	// windowsPath is a path with single backslashes, which Java would swallow.
	windowsPath = regexp.MustCompile(`^([\w.]+)\s*[=:]\s*([A-Za-z]:\\[^\\].*)$`)
	// escape matches a surrogate pair, or any other escape so as to step over it.
	escape = regexp.MustCompile(`\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})|\\.`)
)

// parseLine returns a lower-case key and its value, trimmed as Kafka trims it.
func parseLine(line string) (key, value string, err error) {
	if match := windowsPath.FindStringSubmatch(line); match != nil {
		if s := findProperty(match[1]); s != nil && s.path {
			return strings.ToLower(match[1]), strings.TrimSpace(match[2]), nil
		}
	}
	if line[0] == '=' || line[0] == ':' {
		return "", "", nil // Java allows an empty key, and the library does not
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(escape.ReplaceAllStringFunc(line, joinSurrogates)))
	if err != nil {
		// The library's own text may quote the value.
		return "", "", errors.New(`a \u is not followed by four hexadecimal digits`)
	}
	for key, value := range parsed.Map() {
		return strings.ToLower(strings.TrimFunc(key, textfile.IsSpace)), strings.TrimFunc(value, textfile.IsSpace), nil
	}
	return "", "", nil
}

// joinSurrogates decodes \ud83d\udd11, which the library would take for two broken characters.
func joinSurrogates(escaped string) string {
	const pairLength = len(`\ud83d\udd11`)
	if len(escaped) != pairLength {
		return escaped
	}
	high, _ := strconv.ParseUint(escaped[2:6], 16, 16) // matched as hexadecimal
	low, _ := strconv.ParseUint(escaped[8:], 16, 16)
	return string(utf16.DecodeRune(rune(high), rune(low)))
}
