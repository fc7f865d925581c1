package launcher_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/maptest"
	"kafka-adapter/internal/cli/run"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// writeMap writes a map with the rig's names filled in, and returns its path.
func (r *rig) writeMap(text string) string {
	path := filepath.Join(r.t.TempDir(), "state.map.yaml")
	must(r.t, os.WriteFile(path, []byte(r.expand(text)), 0o600))
	return path
}

func (r *rig) watchOf(path string) launcher.Watch {
	m, err := launcher.LoadMap(path, "", nil)
	must(r.t, err)
	return launcher.Watch{Name: "state", Map: m, Order: launcher.ByKey, Workers: 4, Retry: launcher.Retry{Attempts: 1}}
}

// randomStateMap returns a map whose rule is some random uses of state.
func randomStateMap(random *rand.Rand) string {
	uses := []string{
		`next("a")`,
		`next(m.value.key)`,
		`recall(m.value.key)`,
		`recall("total")`,
		`remember(m.value.key, [m.value.n, next("a")], "1h")`,
		`remember("total", (recall("total") ?? 0) + m.value.n * 0.10)`,
		`m.value.n % 3 == 0 ? remember(m.value.key, nil) : nil`,
		`VALID([next("a"), remember(m.value.key, "tried"), 12 % (m.value.n % 2)], next("b"))`,
		`m.value.n == 7 ? FAIL("seven") : next("b")`,
	}
	rule := make([]string, 3+random.IntN(6))
	for i := range rule {
		rule[i] = uses[random.IntN(len(uses))]
	}
	unique := []string{"", ", unique: {by: m.value.id, for: 1d}", ", unique: {by: '[m.value.key, m.value.n]', for: 1d}"}[random.IntN(3)]
	return `state: $GROUP
inputs: [{name: m, kafka: -SRV $SRV -TP $IN -GID $GROUP -AOR earliest -ETP $FAILED, format: json` + unique + `}]
outputs:
  - name: out
    kafka: -SRV $SRV -TP $OUT -TID $GROUP
    format: json
    rule: |
      {id: m.value.id, results: [` + strings.Join(rule, ", ") + `]}`
}

func TestEveryVerbGivesTheSameResultsWithState(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			watched, random := newRig(t, 1), rand.New(rand.NewPCG(seed, 0))
			text, messages := randomStateMap(random), make([]string, 80)
			for i := range messages {
				messages[i] = fmt.Sprintf(`{"at":%d,"id":%d,"key":"k%d","n":%d}`, i, random.IntN(60), random.IntN(4), random.IntN(10))
			}
			watched.put(0, messages...)
			l := start(t, watched.watchOf(watched.writeMap(text)))
			l.awaitMessages(len(messages))
			l.stop()
			want, failed := watched.values(watched.out), watched.values(watched.failed)
			if len(want) < 10 {
				t.Fatalf("only %d outputs from\n%s", len(want), text)
			}

			for _, scope := range []string{"map", "burst"} {
				r := rigOn(t, watched.Broker, 1)
				r.put(0, messages...)
				path := r.writeMap("scope: " + scope + "\n" + strings.Replace(text, "-AOR", "-QTY S -LSN 0 -AOR", 1))
				must(t, run.All(kafkatest.Context(t), []string{path}, run.Options{}))
				if diff := cmp.Diff(want, r.values(r.out)) + cmp.Diff(failed, r.values(r.failed)); diff != "" {
					t.Errorf("%s scope (-watch +run):\n%s\n%s", scope, diff, text)
				}
			}

			// A test ends at a failure. Since one changes nothing, leaving its message out must make no difference.
			good := slices.DeleteFunc(messages, func(m string) bool { return slices.Contains(failed, m) })
			list := func(values []string) string { return "[{value: " + strings.Join(values, "}, {value: ") + "}]" }
			path := filepath.Join(t.TempDir(), "state.test.yaml")
			test := fmt.Sprintf("map: %q\ntests: [{name: same, inputs: {m: %s}, outputs: {out: %s}}]", watched.writeMap(text), list(good), list(want))
			must(t, os.WriteFile(path, []byte(test), 0o600))
			var report strings.Builder
			if err := maptest.Run(t.Context(), console.New(nil, &report, &report), []string{path}, maptest.Options{}); err != nil {
				t.Errorf("%v\n%s\n%s", err, &report, text)
			}
		})
	}
}

func TestARefusedInvoiceLeavesNoGap(t *testing.T) {
	const orders = 300
	r := newRig(t, 3)
	r.out = r.Topic(t, 1, "max.message.bytes=2000")
	random := rand.New(rand.NewPCG(1, 0))
	for partition := range int32(3) {
		values := make([]string, orders)
		for id := range values {
			note := make([]rune, 1)
			if (id+int(partition))%100 == 50 {
				note = make([]rune, 3000)
			}
			for i := range note {
				note[i] = 'a' + random.Int32N(26)
			}
			values[id] = fmt.Sprintf(`{"id":%d,"note":%q}`, id, string(note))
		}
		r.put(partition, values...)
	}
	l := start(t, r.watchOf(r.writeMap(`state: $GROUP
inputs: [{name: m, kafka: -SRV $SRV -TP $IN -GID $GROUP -AOR earliest -ETP $FAILED, format: json, unique: {by: m.value.id, for: 1h}}]
outputs: [{kafka: -SRV $SRV -TP $OUT -TID $GROUP, rule: 'string(next("invoice")) + " " + string(m.value.id) + " " + m.value.note'}]`)))
	counters := l.awaitMessages(3 * orders).Counters
	l.stop()
	ids := map[string]bool{}
	for i, invoice := range r.values(r.out) {
		fields := strings.Fields(invoice)
		if fields[0] != fmt.Sprint(i+1) || ids[fields[1]] {
			t.Fatalf("invoice %d is %q", i+1, invoice)
		}
		ids[fields[1]] = true
	}
	equal(t, "invoices", len(ids), orders)
	equal(t, "duplicates and refusals", counters.Duplicates+counters.ErrorTopicWrites, 2*orders)
	if counters.ErrorTopicWrites == 0 {
		t.Error("nothing was refused")
	}
}
