package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	followed := 0
	for _, d := range documents(t) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(d.prose, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			followed++
			if err := follow(t, d, match[1]); err != nil {
				t.Errorf("%s links to %s: %v", d.name, match[1], err)
			}
		}
	}
	if followed == 0 {
		t.Error("no link was found")
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := readDocument(t, filepath.Join(root, "README.md"))
	for _, d := range documents(t) {
		if strings.HasPrefix(d.name, "docs/") && !strings.Contains(readme.prose, "]("+d.name+")") {
			t.Errorf("README.md has no link to %s", d.name)
		}
	}
}

func follow(t *testing.T, from document, target string) error {
	file, anchor, _ := strings.Cut(target, "#")
	at := filepath.Join(root, from.name)
	if file != "" {
		at = filepath.Join(filepath.Dir(at), file)
	}
	if _, err := os.Stat(at); err != nil || anchor == "" {
		return err
	}
	if known := anchors(readDocument(t, at)); !slices.Contains(known, anchor) {
		return fmt.Errorf("that page has only %s", strings.Join(known, ", "))
	}
	return nil
}

// anchors names the headings as GitHub does.
func anchors(d document) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(d.prose, -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		seen[name]++
		if seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}
