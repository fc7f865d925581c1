//go:build unix

package run_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// shellMap runs script.sh, with more keys for input 1, output 1 and the map.
func (b *bench) shellMap(script, input, output, more string) string {
	b.write("script.sh", script)
	return fmt.Sprintf("inputs: [{kafka: '%%from%%', %s}]\noutputs: [{kafka: '%%to%%', %s}]\nexec: [sh, script.sh]\n%s", input, output, more)
}

func TestAFailingProgramSendsAndCommitsNothing(t *testing.T) {
	for name, c := range map[string]struct{ script, more, want string }{
		"exits 1":          {"exit 1", "", "exited with code 1"},
		"dies by a signal": {"echo whole; kill -9 $$", "", "ended by a signal"},
		"hangs":            {"echo whole; sleep 3600", "timeout: 200ms", "timeout of 200ms"},
		"prints half":      {"echo whole; printf ha; echo gave up >&2; exit 2", "", `code 2: "gave up"`},
	} {
		for _, scope := range []string{"PM", "PB"} {
			t.Run(name+" "+scope, func(t *testing.T) {
				t.Parallel()
				b := newBench(t)
				b.produce("a", "b")
				b.exits(11, b.run(b.shellMap(c.script, "", "stream: lines", c.more), "-IAKAFKA1"+scope, "."), "offset 0", c.want)
				b.wantValues(b.out)
				b.wantOffset(0)
			})
		}
	}
}

func TestAnOutageIsRetriedAndNeverSetAside(t *testing.T) {
	b := newBench(t)
	b.produce("a")
	text := b.shellMap(`echo >>runs; cat; test "$(wc -l <runs)" -gt 3 || exit 75`, "", "", "")
	b.exits(9, b.run(text, "-IAKAFKA1", "-ETP %failed%"))
	b.wantOffset(0)
	b.mustRun(text, "-IAKAFKA1", "-ETP %failed%", "-OAKAFKA1R3:0", ".")
	b.wantValues(b.out, "a")
	b.wantValues(b.failed)
}

func TestAProgramLearnsOfItsMessageAndOfNoSecret(t *testing.T) {
	t.Setenv("MAP_CLIENT_ID", "hunter2")
	t.Setenv("MAP_LICENCE", "L-1")
	b := newBench(t)
	b.broker.Produce(t,
		&kgo.Record{Topic: b.in, Key: []byte("$(k)"), Value: []byte("a")},
		&kgo.Record{Topic: b.in, Key: []byte("n\x00l"), Value: []byte("b")})
	text := b.shellMap(`printf %s "$(cat) $KAFKA_PARTITION $KAFKA_OFFSET ${KAFKA_KEY-unset} ${MAP_CLIENT_ID-unset} $LICENCE"`, "", "", "env: {LICENCE: '%env:MAP_LICENCE%'}")
	b.mustRun(text, "-IAKAFKA1", "-CID %env:MAP_CLIENT_ID%")
	if got, want := describe(b.broker.ReadAll(t, b.out)), "$(k)=a 0 0 $(k) unset L-1|n\x00l=b 0 1 unset unset L-1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnIntegralProgramRunsOnceAndBadFramesAreItsFault(t *testing.T) {
	b := newBench(t)
	b.produce("b", "c", "a")
	b.exits(11, b.run(b.shellMap("echo not a frame", "", "", ""), "-OAKAFKA1", "-HDR 1"), "output 1", "frame 1")
	b.mustRun(b.shellMap("sort", "stream: lines, fetch: integral", "stream: lines", ""))
	b.wantValues(b.out, "a", "b", "c")
}

func TestAFileBasedToolGetsKafkaCards(t *testing.T) {
	scratch := t.TempDir()
	b := newBench(t)
	t.Setenv("TMPDIR", scratch)
	b.produce("a", "b")
	b.write("prefix.txt", "\xff>")
	b.mustRun(`
inputs:  [{kafka: "%from%"}, {file: prefix.txt}, {kafka: "%srv% -TP %in%", stream: lines}]
outputs: [{kafka: "%to%"}, {file: copies.txt}]
exec: [sh, -c, 'echo banner; cat "$2" "$1" >"$4"; cp "$3" "$5"; exit 28', sh, "{in1}", "{in2}", "{in3}", "{out1}", "{out2}"]
success_codes: [28]`)
	b.wantValues(b.out, "\xff>a", "\xff>b")
	b.wantFile("copies.txt", "a\nb\na\nb\n")
	if left, _ := os.ReadDir(scratch); len(left) > 0 || !strings.Contains(b.stderr.String(), "banner") {
		t.Errorf("left behind %v, and logged %q", left, b.stderr.String())
	}
}
