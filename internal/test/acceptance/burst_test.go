package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const burstScope = "\nscope: burst"

// counts returns what -AE=audit.json wrote. Each card is messages/bytes.
func (r *mapRig) counts() string {
	r.t.Helper()
	type traffic struct{ Messages, Bytes int }
	var summary struct {
		Code, Bursts    int
		SetAside        int `json:"set_aside"`
		Inputs, Outputs []traffic
		Puts            traffic
	}
	must(r.t, json.Unmarshal([]byte(r.file("audit.json")), &summary))
	cards := func(all ...traffic) (text string) {
		for _, card := range all {
			text += fmt.Sprintf(" %d/%d", card.Messages, card.Bytes)
		}
		return text
	}
	return fmt.Sprintf("code %d, bursts %d, set aside %d, in%s, out%s, puts%s",
		summary.Code, summary.Bursts, summary.SetAside, cards(summary.Inputs...), cards(summary.Outputs...), cards(summary.Puts))
}

func TestRunUnderBurstScope(t *testing.T) {
	t.Parallel()
	integral := func(commands string) string {
		return `inputs: [{name: m, format: text, fetch: integral, kafka: "%from% ` + commands + `"}]`
	}
	const skipAll = "\n" + `outputs: [{kafka: "%to%", when: m.value == "z", rule: m.value}]`
	for _, c := range []struct {
		name, text, overrides string
		input                 []string
		want                  outcome
		counts                string
	}{
		{
			name: "counts leave out what was set aside or refused", text: firstInput("text", "-ETP %failed%") + upperOutputs, input: []string{"a", "bad", "bb", "huge", "c"},
			want: outcome{
				says: []string{"2 messages went to the error topic"}, out: "k00=A k02=BB k04=C", log: "a bb c", offsets: "5",
				failed: []setAside{{"k01", exitFail, atOffset(1)}, {"k03", exitBadOutput, atOffset(3)}},
			},
			counts: "code 0, bursts 3, set aside 2, in 5/11, out 3/7 3/4 0/0, puts 0/0",
		},
		{
			name: "counts end at a refusal", text: firstInput("text", "") + upperOutputs, input: []string{"a", "b", "huge"},
			want:   outcome{code: exitBadOutput, out: "k00=A k01=B", log: "a b", offsets: "2"},
			counts: "code 11, bursts 2, set aside 0, in 3/6, out 2/4 2/2 0/0, puts 0/0",
		},
		{
			name: "counts end at a failure, and nothing is read past it", text: firstInput("text", "") + putOutputs, input: []string{"a", "bad", "c"},
			want:   outcome{code: exitFail, out: "k00=A", side: "a", log: "a", offsets: "1"},
			counts: "code 30, bursts 1, set aside 0, in 2/4, out 1/1 0/0 0/0 0/0, puts 2/3",
		},
		{
			name: "the pieces of a logical message count as bursts", text: firstInput("text", "-LMC 3 -ETP %failed%") + joinedOutputs, input: []string{"a", "bad", "b", "c", "d"},
			want:   outcome{out: "k00=a k02=b c+d", offsets: "5", failed: []setAside{{"k01", exitFail, atOffset(1)}}},
			counts: "code 0, bursts 3, set aside 1, in 5/7, out 3/5 0/0, puts 0/0",
		},
		{
			name: "an empty input warns", text: firstInput("text", "") + upperOutputs,
			want: outcome{says: []string{"input 1", "had no message"}, offsets: "0"},
		},
		{
			name: "AF fails an empty input", text: firstInput("text", "") + upperOutputs, overrides: "-IAKAFKA1AF .",
			want: outcome{code: exitSourceDown, says: []string{"input 1", "AF makes that a failure"}, offsets: "0"},
		},
		{
			name: "AF fails an empty output, and the bursts still count", text: firstInput("text", "") + skipAll, overrides: "-OAKAFKA1AF .", input: []string{"a", "b"},
			want: outcome{code: exitBadOutput, says: []string{"output 1", "AF makes that a failure"}, offsets: "2"},
		},
		{
			name: "AF is content with one message", text: firstInput("text", "") + skipAll, overrides: "-OAKAFKA1AF .", input: []string{"a", "z", "b"},
			want: outcome{out: "k01=z", offsets: "3"},
		},
		{
			name: "QTY counts a message that is set aside", text: firstInput("text", "-ETP %failed%") + upperOutputs, overrides: "-IAKAFKA1 -QTY 3", input: []string{"a", "bad", "b", "c"},
			want: outcome{out: "k00=A k02=B", log: "a b", offsets: "3", failed: []setAside{{"k01", exitFail, atOffset(1)}}},
		},
		{
			name: "QTY with logical messages", text: firstInput("text", "-LMC 2") + joinedOutputs, overrides: "-IAKAFKA1 -QTY 2", input: []string{"a", "b", "c", "d", "e"},
			want: outcome{out: "a+b c+d", offsets: "4"},
		},
		{
			name: "OCS never stores nothing", text: firstInput("text", "-OCS never") + upperOutputs, input: []string{"a", "b"},
			want: outcome{out: "k00=A k01=B", log: "a b", offsets: "0"},
		},
		{
			name: "an integral burst is refused", text: integral("") + joinedOutputs, input: []string{"a", "huge"},
			want: outcome{code: exitBadOutput, says: []string{"2 messages from topic %in% partition 0 offset 0 on: "}, offsets: "0"},
		},
		{
			name: "an integral burst is refused and set aside whole", text: integral("-ETP %failed%") + joinedOutputs, input: []string{"a", "huge"},
			want:   outcome{offsets: "2", failed: []setAside{{"k00", exitBadOutput, "2 messages from"}, {"k01", exitBadOutput, "2 messages from"}}},
			counts: "code 0, bursts 0, set aside 2, in 2/5, out 0/0 0/0, puts 0/0",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			eachDelivery(t, func(t *testing.T, transactional bool) {
				r := newMapRig(t, c.text+burstScope, transactional, c.input)
				overrides := []string{"-AE=audit.json"}
				if card, commands, ok := strings.Cut(c.overrides, " "); ok {
					overrides = append(overrides, card, commands)
				}
				r.run(c.want, overrides...)
				if c.counts != "" {
					equal(t, "the summary", r.counts(), c.counts)
				}
			})
		})
	}
}

func TestUnderBurstScopeOCSAutoPassesTheMessageThatFailed(t *testing.T) {
	t.Parallel()
	eachDelivery(t, func(t *testing.T, transactional bool) {
		want := outcome{code: exitFail, out: "k00=A", log: "a", offsets: "2"}
		if transactional {
			want = outcome{code: exitUsage, says: []string{"-OCS auto"}, offsets: "0"}
		}
		newMapRig(t, firstInput("text", "-OCS auto")+upperOutputs+burstScope, transactional, []string{"a", "bad", "b"}).run(want)
	})
}

func TestUnderBurstScopeTenMessagesSetAsideAreNamed(t *testing.T) {
	t.Parallel()
	want := outcome{says: []string{atOffset(9), "12 messages went to the error topic"}, offsets: "12"}
	for offset := range 12 {
		want.failed = append(want.failed, setAside{fmt.Sprint("k0", offset), exitFail, atOffset(offset)})
	}
	p := newMapRig(t, firstInput("text", "-ETP %failed%")+upperOutputs+burstScope, false, slices.Repeat([]string{"bad"}, 12)).run(want)
	equal(t, "the warnings", strings.Count(p.stderr.String(), "; it goes to "), 10)
}

func TestUnderBurstScopeAnInterruptSaysWhatWasCommitted(t *testing.T) {
	t.Parallel()
	r := newMapRig(t, firstInput("text", "")+upperOutputs+burstScope, true, []string{"a", "b"})
	p := r.start("run", "m.yaml", "-IAKAFKA1", "-QTY 3 -LSN S -AOR earliest")
	p.await("the commit", func() bool { return r.offsets(r.group, "%in%") == "2" })
	must(t, p.cmd.Process.Signal(os.Interrupt))
	r.finish(p, outcome{code: 1, says: []string{"interrupted, with 2 bursts committed"}, out: "k00=A k01=B", log: "a b", offsets: "2"})
}

func TestADryRunUnderBurstScopeShowsTheBurstsBeforeAFailure(t *testing.T) {
	t.Parallel()
	r := newMapRig(t, firstInput("text", "")+upperOutputs+burstScope, true, []string{"a", "huge", "bad", "c"})
	p := r.finish(r.start("run", "--dry-run", "m.yaml"), outcome{code: exitFail, says: []string{atOffset(2)}, offsets: "0"})
	var shown []string
	for line := range strings.Lines(r.general(p.stdout.String())) {
		var m struct{ Key, Value string }
		if json.Unmarshal([]byte(line), &m) == nil {
			line = fmt.Sprintf("%s=%.3s", m.Key, m.Value)
		}
		shown = append(shown, strings.TrimSpace(strings.ReplaceAll(line, r.dir+"/", "")))
	}
	equal(t, "the preview", strings.Join(shown, " "), "==> log.txt <== a ==> topic %out% <== k00=A ==> log.txt <== huge ==> topic %out% <== k01=xxx")
}

func TestARefusedOutputNamesTheLineOfItsRecord(t *testing.T) {
	t.Parallel()
	const records = "a\nb\nhuge\nc\n"
	for file, place := range map[string]string{"in.txt": "in.txt: line 3: ", "-": "standard input: line 3: "} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			eachDelivery(t, func(t *testing.T, transactional bool) {
				r := newMapRig(t, `inputs: [{name: m, format: text, file: "`+file+`"}]`+upperOutputs+burstScope, transactional)
				r.write("in.txt", records)
				r.finish(r.start("run", "m.yaml").send(records), outcome{code: exitBadOutput, says: []string{place}, out: "A B", log: "a b"})
			})
		})
	}
}

func TestBurstsCommitWhileStandardInputIsIdle(t *testing.T) {
	t.Parallel()
	eachDelivery(t, func(t *testing.T, transactional bool) {
		r := newMapRig(t, `inputs: [{name: m, format: text, file: "-"}]`+upperOutputs+burstScope, transactional)
		p := r.start("run", "m.yaml")
		// The first is the largest, so that no later one is committed for its size.
		for i, value := range []string{"first", "b", "c"} {
			p.send(value + "\n")
			p.await("the commit of "+value, func() bool {
				return len(r.messages("%out%")) == i+1 && strings.HasSuffix(r.file("log.txt"), value+"\n")
			})
		}
		r.finish(p, outcome{out: "FIRST B C", log: "first b c"})
	})
}
