package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../../.."

// document is a Markdown file, as its prose and its sh blocks.
type document struct {
	name   string // from the root of the repository
	prose  string
	blocks []block
}

type block struct {
	line   int
	script string
	output string // what the page says that it prints, if it does
	notRun string // the reason
	needs  string // a program
}

var marker = regexp.MustCompile(`^<!-- (not run|needs): (\S.*) -->$`)

func documents(t *testing.T) (all []document) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/README.md", "testdata/README.md"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		must(t, err)
		for _, path := range paths {
			all = append(all, readDocument(t, path))
		}
	}
	return all
}

func readDocument(t *testing.T, path string) document {
	text, err := os.ReadFile(path)
	must(t, err)
	name, err := filepath.Rel(root, path)
	must(t, err)
	return parseDocument(filepath.ToSlash(name), string(text))
}

func parseDocument(name, text string) document {
	d := document{name: name}
	var fence, previous string // fence is the line that opened the current block
	for i, line := range strings.Split(text, "\n") {
		switch trimmed := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(trimmed, "```"):
			if fence = trimmed; isShell(fence) {
				d.blocks = append(d.blocks, newBlock(i+1, previous))
			} else if fence == "```console" {
				d.blocks = append(d.blocks, block{line: i + 1, notRun: "it is a transcript"})
			}
		case fence == "":
			d.prose += line + "\n"
			previous = trimmed
		case trimmed == "```":
			fence, previous = "", ""
		case fence == "```output":
			d.blocks[len(d.blocks)-1].output += line + "\n"
		case isShell(fence), fence == "```console" && strings.HasPrefix(line, "$ "):
			d.blocks[len(d.blocks)-1].script += strings.TrimPrefix(line, "$ ") + "\n"
		}
	}
	return d
}

func isShell(fence string) bool { return fence == "```sh" || fence == "```bash" || fence == "```shell" }

func newBlock(line int, lineBefore string) block {
	switch match := marker.FindStringSubmatch(lineBefore); {
	case match == nil:
		return block{line: line}
	case match[1] == "needs":
		return block{line: line, needs: match[2]}
	default:
		return block{line: line, notRun: match[2]}
	}
}

// commands returns the block's lines without comments, and with continued lines joined.
func (b block) commands() (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(b.script, "\\\n", "")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
