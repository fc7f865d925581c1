package compat

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A feature is one exported name, or one field or method of an exported type.
type feature struct {
	pkg, name, member string
	line              string // as go-api.txt has it
}

var (
	// qualifiedName is a use such as adapter.New. memberName is one such as .Commit or Workers:, or a name after a backquote.
	qualifiedName = regexp.MustCompile(`\b[a-z]+\.[A-Z]\w*`)
	memberName    = regexp.MustCompile(`[.\x60]([A-Z]\w*)|\b([A-Z]\w*):`)
	typeName      = regexp.MustCompile(`\b([a-z]+\.)?[A-Z]\w*`)
	packageDoc    = regexp.MustCompile(`(?m)^// Package (\w+) .*\n(//.*\n)*`)
	capitalised   = regexp.MustCompile(`\b[A-Z]\w*`)
)

// userDocs returns what tells users how to call the Go API: the manual, the examples and the packages' overviews.
func userDocs(t *testing.T) string {
	var text strings.Builder
	for _, path := range glob(t, "README.md", "docs/*.md", "examples/README.md", "examples/*/main.go", "*/example_test.go") {
		text.Write(read(t, path))
	}
	for _, path := range glob(t, "*/*.go", "launcher/control/*.go") {
		if doc := packageDoc.FindSubmatch(read(t, path)); doc != nil {
			// An overview names things without their package.
			for _, word := range capitalised.FindAll(doc[0], -1) {
				fmt.Fprintf(&text, "%s.%s\n", doc[1], word)
			}
		}
	}
	return text.String()
}

func glob(t *testing.T, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		matches, err := filepath.Glob(filepath.Join(root, pattern))
		must(t, err)
		if len(matches) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		paths = append(paths, matches...)
	}
	return paths
}

// shown returns the lines of the features that docs name, and of the types that those take or give.
// A member is matched by its name alone, so the result errs towards promising too much.
func shown(features []feature, docs string) (lines []string) {
	names := map[string]bool{}
	for _, name := range qualifiedName.FindAllString(docs, -1) {
		names[name] = true
	}
	members := map[string]bool{"": true}
	for _, match := range memberName.FindAllStringSubmatch(docs, -1) {
		members[match[1]+match[2]] = true
	}
	rest := slices.Clone(features)
	for {
		i := slices.IndexFunc(rest, func(f feature) bool { return names[f.pkg+"."+f.name] && members[f.member] })
		if i < 0 {
			return lines
		}
		lines = append(lines, rest[i].line)
		for _, name := range rest[i].types() {
			names[name] = true
		}
		rest = slices.Delete(rest, i, i+1)
	}
}

// types returns the exported types that the feature's line names, each with its package.
func (f feature) types() []string {
	line := f.line
	if f.member != "" {
		_, line, _ = strings.Cut(line, " "+f.member)
	}
	names := typeName.FindAllString(line, -1)
	for i, name := range names {
		if !strings.Contains(name, ".") {
			names[i] = f.pkg + "." + name
		}
	}
	return names
}
