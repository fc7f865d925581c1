//go:build unix

package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) { kafkatest.MainInTempHome(m) }

func TestEachPageDoesWhatItShows(t *testing.T) {
	if kafkatest.IsReal() {
		t.Skip("the pages are written for the embedded broker")
	}
	followed := map[string]bool{}
	for _, d := range documents(t) {
		if len(d.blocks) > 0 {
			followed[d.name] = true
			t.Run(d.name, func(t *testing.T) {
				t.Parallel()
				followPage(t, d)
			})
		}
	}
	for name := range pages {
		if !followed[name] {
			t.Errorf("%s has no sh block", name)
		}
	}
}

func followPage(t *testing.T, d document) {
	r := newReader(t)
	p, described := pages[d.name]
	if p.given != nil {
		p.given(r)
	}
	ran := false
	for _, b := range d.blocks {
		_, missing := exec.LookPath(b.needs)
		switch {
		case b.notRun != "":
			r.parse(b)
		case b.needs != "" && missing != nil:
			t.Logf("line %d is only parsed: %v", b.line, missing)
			r.parse(b)
		case !described:
			t.Fatalf("line %d has commands, so pages_test.go must say what they do", b.line)
		default:
			r.follow(b)
			ran = true
		}
	}
	if ran && p.then != nil {
		p.then(r)
	}
	r.interrupt()
}

var (
	// ourCommand leaves out redirections, and anything that the shell would have to run.
	ourCommand = regexp.MustCompile("(?:^|[ |])kafka-adapter ([a-z][^|&;<>#`(]*)")
	makeTarget = regexp.MustCompile(`^make ([a-z-]+)`)
)

// parse checks what it can of a block without running it.
func (r *reader) parse(b block) {
	kafkatest.Output(r.t, kafkatest.Command(r.t, "sh", "-nc", b.script))
	makefile, err := os.ReadFile(filepath.Join(root, "Makefile"))
	must(r.t, err)
	for _, command := range b.commands() {
		if match := makeTarget.FindStringSubmatch(command); match != nil && !strings.Contains(string(makefile), "\n"+match[1]+":") {
			r.t.Errorf("line %d: the Makefile has no target %s", b.line, match[1])
		}
		if match := ourCommand.FindStringSubmatch(command); match != nil {
			r.parseWords(r.words(strings.TrimSuffix(match[1], "$")))
		}
	}
}

// words splits a command as the shell does.
func (r *reader) words(command string) []string {
	lines := kafkatest.Output(r.t, kafkatest.Command(r.t, "sh", "-fc", `printf '%s\n' `+command))
	return strings.Split(strings.TrimSpace(string(lines)), "\n")
}

// parseWords has --help check the verb and its options, and explain the adapter commands. Neither connects.
func (r *reader) parseWords(words []string) {
	offline := func(args ...string) {
		cmd := kafkatest.Command(r.t, kafkatest.Binary(r.t), args...)
		cmd.Dir = r.dir
		kafkatest.Output(r.t, cmd)
	}
	offline(slices.Insert(slices.Clone(words), 1, "--help")...)
	if slices.Contains([]string{"get", "put", "check"}, words[0]) {
		if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "--") }); i > 0 {
			words = words[:i]
		}
		offline(append([]string{"explain"}, words[1:]...)...)
	}
}
