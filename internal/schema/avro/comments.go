package avro

import (
	"regexp"
	"strings"
	"sync"
)

// stringOrComment matches strings too, so that a URL in one is not taken for a comment.
var stringOrComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*(?s:.*?)\*/`)
})

// WithoutComments blanks out the comments that Java's parser allows in a schema, and that
// other clients refuse. All else keeps its line and column, for the sake of errors.
func WithoutComments(text string) string {
	if !strings.Contains(text, "//") && !strings.Contains(text, "/*") {
		return text
	}
	return stringOrComment().ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '"' {
			return found
		}
		return strings.Map(blank, found)
	})
}

func blank(r rune) rune {
	if r == '\r' || r == '\n' {
		return r
	}
	return ' '
}
