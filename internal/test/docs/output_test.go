package docs

import (
	"regexp"
	"strings"
	"testing"
)

// looksLike says whether a command printed what its output block shows.
// There "..." stands for any part of a line or, alone on a line, for any number of lines.
func looksLike(printed, shown string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if line == "...\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(printed)
}

func TestAnOutputBlockMustShowAllThatIsPrinted(t *testing.T) {
	d := parseDocument("page.md", "```sh\ntrue\n```\n\n```output\n...\ntook ... s\n1.50\n```\n")
	for printed, want := range map[string]bool{
		"took 2 s\n1.50\n":            true,
		"a\nb\ntook 2 s\n1.50\n":      true,
		"took 2 s\n1x50\n":            false,
		"took 2\n s\n1.50\n":          false,
		"took 2 s\n1.50\na warning\n": false,
		"":                            false,
	} {
		if got := looksLike(printed, d.blocks[0].output); got != want {
			t.Errorf("%q: got %v, want %v", printed, got, want)
		}
	}
}
