package cmdline_test

import (
	"testing"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"kafka-adapter/internal/cli/cmdline"
	"kafka-adapter/internal/test/testkit"
)

type plainVerb struct {
	Put   string
	Quiet bool
	Words []string `arg:""`
}

type programVerb struct {
	cmdline.Program
	Put   string
	Words []string `arg:""`
}

type grammar struct {
	Run   plainVerb   `cmd:""`
	Watch programVerb `cmd:""`
}

func TestMain(m *testing.M) { testkit.Main(m) }

func wantParsed(t interface{ Fatalf(string, ...any) }, args []string, want grammar) {
	var got grammar
	if _, err := cmdline.Parse(kong.Must(&got, cmdline.Exact), args); err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%q (-want +got):\n%s", args, diff)
	}
}

func TestWordsAfterTwoDashes(t *testing.T) {
	wantParsed(t, []string{"watch", "-TP", "a", "--put", "-TP b", "--", "jq", "--help", "--", "-h"}, grammar{Watch: programVerb{
		Put: "-TP b", Words: []string{"-TP", "a"}, Program: cmdline.Program{Argv: []string{"jq", "--help", "--", "-h"}},
	}})
	wantParsed(t, []string{"run", "-KEY", "--", "--quiet"}, grammar{Run: plainVerb{Words: []string{"-KEY", "--quiet"}}})
}

func TestWordsArriveUntouchedWhereverTheOptionsStand(t *testing.T) {
	word := rapid.SampledFrom([]string{"-H", "-T", "-1", "-", "", "-q", "-OF1+", "a,b", `a\,b`, "a=b", "@file", "help", "run", "\xff", "-SRV x --put"})
	rapid.Check(t, func(t *rapid.T) {
		words, value := rapid.SliceOfN(word, 1, 6).Draw(t, "words"), word.Filter(func(w string) bool { return w != "" }).Draw(t, "value")
		at := rapid.IntRange(0, len(words)).Draw(t, "at")
		args := append([]string{"--quiet", "run"}, words[:at]...)
		args = append(append(args, "--put", value), words[at:]...)
		wantParsed(t, args, grammar{Run: plainVerb{Put: value, Quiet: true, Words: words}})
	})
}
