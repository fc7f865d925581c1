package acceptance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

// The outputs of the maps below. Input 1 is m, and "bad" and "huge" are the values that go wrong.
const (
	// The failure comes last, so that two outputs have to be taken back.
	upperOutputs = `
outputs:
  - {file: log.txt, format: text, rule: m.value}
  - {kafka: "%to%", rule: 'm.value == "huge" ? repeat("x", 5000) : upper(m.value)'}
  - {when: 'm.value startsWith "bad"', rule: FAIL("no good")}`

	joinedOutputs = `
outputs:
  - {kafka: "%to%", rule: 'any(m, .value == "huge") ? repeat("x", 5000) : join(map(m, .value), "+")'}
  - {when: 'any(m, .value == "bad")', rule: FAIL("no good")}`

	splitOutputs = `
outputs: [{kafka: "%to%", split: true, rule: 'map(m, .value == "huge" ? repeat("x", 5000) : .value)'}]`

	doubledOutputs = `
outputs: [{kafka: "%to%", format: json, rule: m.value * 2}]`

	putOutputs = `
outputs:
  - {kafka: "%to%", rule: upper(m.value)}
  - {rule: 'PUT("KAFKA", "-SRV %srv% -TP %side%", m.value)'}
  - {rule: 'PUT("FILE", "-APPEND log.txt", m.value + "\n")'}
  - {when: m.value == "bad", rule: FAIL("no good")}`

	getOutputs = `
outputs:
  - {kafka: "%to%", rule: 'string(m.value) + GET("KAFKA", "-SRV %srv% -TP %side% -GID %group%-get -AOR earliest -LSN 0")'}
  - {when: m.value == "bad", rule: FAIL("no good")}`

	programOutputs = `
outputs: [{kafka: "%to%"}]
exec: [sh, -c, 'v=$(cat); printf %s "$v$KAFKA_OFFSET"; case $v in bad) echo no good >&2; exit 3;; away) exit 75;; gone) exit 12;; esac']`
)

// firstInput is the card of input 1, with more commands.
func firstInput(format, commands string) string {
	return fmt.Sprintf(`inputs: [{name: m, format: %s, kafka: "%%from%% %s"}]`, format, commands)
}

func onePartition(values ...string) [][]string { return [][]string{values} }

func atOffset(offset int) string { return fmt.Sprintf("topic %%in%% partition 0 offset %d: ", offset) }

// parityCase is a map, its input, and what becomes of them in each way to run it.
type parityCase struct {
	name  string
	text  string
	input [][]string
	// side fills %side% beforehand.
	side []string
	// only limits the case to "plain" or "TID".
	only string

	burst outcome
	// mapScope and watch are nil where they equal burst.
	mapScope, watch *outcome
	// stuck is the state in which the watch stays, where run would end with an error.
	stuck string
	// getOffsets are those of the GET rule's group, under map scope and otherwise.
	getOffsets [2]string
}

// The differences that hold for every case:
//
//   - Map scope commits nothing if it fails, and burst scope the bursts before the failure.
//   - Where run ends with an error, a watch stays, blocked or in an outage, and exits with 0 when it is stopped.
//   - A watch tries a failing map again, here once, and error.attempts says so, unless it could not decode the input. Run does not.
//   - error.watch is the watch's name, and for run the map file's.
var parityCases = []parityCase{
	{
		name: "all is well", text: firstInput("text", "") + upperOutputs, input: onePartition("a", "b", "c"),
		burst: outcome{out: "k00=A k01=B k02=C", log: "a b c", offsets: "3"},
	},
	{
		name: "a rule fails", text: firstInput("text", "") + upperOutputs, input: onePartition("a", "b", "bad", "c"),
		mapScope: &outcome{code: exitFail, says: []string{atOffset(2) + "output 3", "no good"}, offsets: "0"},
		burst:    outcome{code: exitFail, says: []string{atOffset(2) + "output 3", "no good"}, out: "k00=A k01=B", log: "a b", offsets: "2"},
		stuck:    "blocked",
		watch:    &outcome{says: []string{"%in%:0-2", "no good"}, out: "k00=A k01=B", log: "a b", offsets: "2"},
	},
	{
		name: "a rule fails, with ETP", text: firstInput("text", "-ETP %failed%") + upperOutputs, input: onePartition("bad", "a", "b", "bad"),
		burst: outcome{
			says: []string{"2 messages went to the error topic %failed%"}, out: "k01=A k02=B", log: "a b", offsets: "4",
			failed: []setAside{{"k00", exitFail, atOffset(0) + "output 3"}, {"k03", exitFail, "no good"}},
		},
		watch: &outcome{
			out: "k01=A k02=B", log: "a b", offsets: "4", attempts: 2,
			failed: []setAside{{"k00", exitFail, atOffset(0) + "output 3"}, {"k03", exitFail, "no good"}},
		},
	},
	{
		name: "undecodable", text: firstInput("json", "") + doubledOutputs, input: onePartition("1", "{", "3"), only: "plain",
		mapScope: &outcome{code: exitBadInput, says: []string{atOffset(1) + "input 1"}, offsets: "0"},
		burst:    outcome{code: exitBadInput, says: []string{atOffset(1) + "input 1"}, out: "k00=2", offsets: "1"},
		stuck:    "blocked",
		watch:    &outcome{says: []string{"%in%:0-1"}, out: "k00=2", offsets: "1"},
	},
	{
		name: "undecodable, with ETP", text: firstInput("json", "-ETP %failed%") + doubledOutputs, input: onePartition("1", "{", "3"), only: "TID",
		burst: outcome{out: "k00=2 k02=6", offsets: "3", failed: []setAside{{"k01", exitBadInput, atOffset(1) + "input 1"}}},
	},
	{
		// Only burst scope is sure to have sent nothing after the refused output.
		name: "an output is refused", text: firstInput("text", "") + upperOutputs, input: onePartition("a", "b", "huge", "c"), only: "plain",
		mapScope: &outcome{code: exitBadOutput, out: "k00=A k01=B", mayFollow: "k03=C", offsets: "0"},
		burst:    outcome{code: exitBadOutput, says: []string{atOffset(2)}, out: "k00=A k01=B", log: "a b", offsets: "2"},
		stuck:    "blocked",
		watch:    &outcome{says: []string{"%in%:0-2"}, out: "k00=A k01=B", mayFollow: "k03=C", log: "a b", offsets: "2"},
	},
	{
		name: "an output is refused", text: firstInput("text", "") + upperOutputs, input: onePartition("a", "b", "huge", "c"), only: "TID",
		mapScope: &outcome{code: exitBadOutput, offsets: "0"},
		burst:    outcome{code: exitBadOutput, says: []string{atOffset(2)}, out: "k00=A k01=B", log: "a b", offsets: "2"},
		stuck:    "blocked",
		watch:    &outcome{says: []string{"%in%:0-2"}, out: "k00=A k01=B", log: "a b", offsets: "2"},
	},
	{
		// Map scope cannot set it aside. The watch does not try again, and its reason has no place.
		name: "an output is refused, with ETP", text: firstInput("text", "-ETP %failed%") + upperOutputs, input: onePartition("a", "huge", "b"), only: "plain",
		mapScope: &outcome{code: exitBadOutput, says: []string{"with scope: burst"}, out: "k00=A", mayFollow: "k02=B", offsets: "0"},
		burst:    outcome{out: "k00=A k02=B", log: "a b", offsets: "3", failed: []setAside{{"k01", exitBadOutput, atOffset(1)}}},
		watch:    &outcome{out: "k00=A k02=B", log: "a b", offsets: "3", failed: []setAside{{"k01", exitBadOutput, "%out%"}}},
	},
	{
		name: "an output is refused, with ETP", text: firstInput("text", "-ETP %failed%") + upperOutputs, input: onePartition("a", "huge", "b"), only: "TID",
		mapScope: &outcome{code: exitBadOutput, says: []string{"with scope: burst"}, offsets: "0"},
		burst:    outcome{out: "k00=A k02=B", log: "a b", offsets: "3", failed: []setAside{{"k01", exitBadOutput, atOffset(1)}}},
		watch:    &outcome{out: "k00=A k02=B", log: "a b", offsets: "3", failed: []setAside{{"k01", exitBadOutput, "%out%"}}},
	},
	{
		name: "the error topic refuses", text: firstInput("text", "-ETP %failed%") + upperOutputs, input: onePartition("a", tooBadToSetAside, "b"), only: "plain",
		mapScope: &outcome{code: exitBadOutput, says: []string{"%failed%"}, out: "k00=A", mayFollow: "k02=B", offsets: "0"},
		burst:    outcome{code: exitBadOutput, says: []string{atOffset(1), "%failed%"}, out: "k00=A", mayFollow: "k02=B", log: "a", offsets: "1"},
		stuck:    "blocked",
		watch:    &outcome{says: []string{"%in%:0-1", "the error topic did not take the message"}, out: "k00=A", mayFollow: "k02=B", log: "a", offsets: "1"},
	},
	{
		name: "the error topic refuses", text: firstInput("text", "-ETP %failed%") + upperOutputs, input: onePartition("a", tooBadToSetAside, "b"), only: "TID",
		mapScope: &outcome{code: exitBadOutput, says: []string{"%failed%"}, offsets: "0"},
		burst:    outcome{code: exitBadOutput, says: []string{atOffset(1), "%failed%"}, out: "k00=A", log: "a", offsets: "1"},
		stuck:    "blocked",
		watch:    &outcome{says: []string{"%in%:0-1", "the error topic did not take the message"}, out: "k00=A", log: "a", offsets: "1"},
	},
	{
		// Run keeps the logical message whole. The watch halves it, and commits what comes before the guilty message.
		name: "a logical message fails", text: firstInput("text", "-LMC 4") + joinedOutputs, input: onePartition("a", "b", "c", "d", "e", "f", "bad", "g"), only: "TID",
		mapScope: &outcome{code: exitFail, says: []string{"4 messages from topic %in% partition 0 offset 4 on: "}, offsets: "0"},
		burst:    outcome{code: exitFail, says: []string{"4 messages from topic %in% partition 0 offset 4 on: "}, out: "a+b+c+d", offsets: "4"},
		stuck:    "blocked",
		watch:    &outcome{says: []string{"%in%:0-6"}, out: "a+b+c+d e+f", offsets: "6"},
	},
	{
		// Run splits it into single messages, and the watch into halves.
		name: "a logical message fails, with ETP", text: firstInput("text", "-LMC 4 -ETP %failed%") + joinedOutputs, input: onePartition("a", "b", "bad", "c", "d", "e"),
		burst: outcome{out: "k00=a k01=b k03=c d+e", offsets: "6", failed: []setAside{{"k02", exitFail, atOffset(2)}}},
		watch: &outcome{out: "a+b k03=c d+e", offsets: "6", failed: []setAside{{"k02", exitFail, atOffset(2)}}, attempts: 2},
	},
	{
		name: "a logical message is refused", text: firstInput("text", "-LMC 4 -ETP %failed%") + joinedOutputs, input: onePartition("a", "b", "huge", "c"),
		mapScope: &outcome{code: exitBadOutput, offsets: "0"},
		burst:    outcome{out: "k00=a k01=b k03=c", offsets: "4", failed: []setAside{{"k02", exitBadOutput, atOffset(2)}}},
		watch:    &outcome{out: "a+b k03=c", offsets: "4", failed: []setAside{{"k02", exitBadOutput, "%out%"}}},
	},
	{
		// Run sets all of it aside, so as to send nothing twice. The watch halves it all the same.
		name: "a logical message is stored in part", text: firstInput("text", "-LMC 2 -ETP %failed%") + splitOutputs, input: onePartition("a", "huge"), only: "plain",
		mapScope: &outcome{code: exitBadOutput, out: "a", offsets: "0"},
		burst: outcome{out: "a", offsets: "2", failed: []setAside{
			{"k00", exitBadOutput, "2 messages from topic %in% partition 0 offset 0 on: "}, {"k01", exitBadOutput, "2 messages from"},
		}},
		watch: &outcome{out: "a k00=a", offsets: "2", failed: []setAside{{"k01", exitBadOutput, "%out%"}}},
	},
	{
		name: "a logical message is stored in part", text: firstInput("text", "-LMC 2 -ETP %failed%") + splitOutputs, input: onePartition("a", "huge"), only: "TID",
		mapScope: &outcome{code: exitBadOutput, offsets: "0"},
		burst:    outcome{out: "k00=a", offsets: "2", failed: []setAside{{"k01", exitBadOutput, "%out%"}}},
	},
	{
		name: "a program fails", text: programInput("") + programOutputs, input: onePartition("a", "bad", "b"), only: "plain",
		mapScope: &outcome{code: exitBadOutput, says: []string{atOffset(1), "no good"}, offsets: "0"},
		burst:    outcome{code: exitBadOutput, says: []string{atOffset(1), "no good"}, out: "k00=a0", offsets: "1"},
		stuck:    "blocked",
		watch:    &outcome{says: []string{"%in%:0-1"}, out: "k00=a0", offsets: "1"},
	},
	{
		name: "a program fails, with ETP", text: programInput("-ETP %failed%") + programOutputs, input: onePartition("a", "bad", "b"), only: "TID",
		burst: outcome{out: "k00=a0 k02=b2", offsets: "3", failed: []setAside{{"k01", exitBadOutput, "no good"}}},
		watch: &outcome{out: "k00=a0 k02=b2", offsets: "3", failed: []setAside{{"k01", exitBadOutput, "no good"}}, attempts: 2},
	},
	{
		name: "a program exits with 75", text: programInput("-ETP %failed%") + programOutputs, input: onePartition("a", "away", "b"), only: "TID",
		mapScope: &outcome{code: exitTargetDown, says: []string{atOffset(1)}, offsets: "0"},
		burst:    outcome{code: exitTargetDown, says: []string{atOffset(1)}, out: "k00=a0", offsets: "1"},
		stuck:    "outage",
		watch:    &outcome{out: "k00=a0", offsets: "1"},
	},
	{
		name: "a program exits with 12", text: programInput("-ETP %failed%") + programOutputs, input: onePartition("a", "gone", "b"), only: "plain",
		mapScope: &outcome{code: exitSourceDown, says: []string{atOffset(1)}, offsets: "0"},
		burst:    outcome{code: exitSourceDown, says: []string{atOffset(1)}, out: "k00=a0", offsets: "1"},
		stuck:    "outage",
		watch:    &outcome{out: "k00=a0", offsets: "1"},
	},
	{
		name: "PUT rules", text: firstInput("text", "-ETP %failed%") + putOutputs, input: onePartition("a", "bad", "b"),
		burst: outcome{out: "k00=A k02=B", side: "a b", log: "a b", offsets: "3", failed: []setAside{{"k01", exitFail, "no good"}}},
		watch: &outcome{out: "k00=A k02=B", side: "a b", log: "a b", offsets: "3", failed: []setAside{{"k01", exitFail, "no good"}}, attempts: 2},
	},
	{
		// The failed burst gives its message back, which map scope cannot do.
		name: "a GET that commits", text: firstInput("text", "-SYNC -ETP %failed%") + getOutputs, input: onePartition("a", "bad", "b"), side: []string{"1", "2", "3"},
		mapScope:   &outcome{code: exitFail, says: []string{atOffset(1), "its GET has taken messages"}, side: "1 2 3", offsets: "0"},
		burst:      outcome{out: "k00=a1 k02=b2", side: "1 2 3", offsets: "3", failed: []setAside{{"k01", exitFail, "no good"}}},
		watch:      &outcome{out: "k00=a1 k02=b2", side: "1 2 3", offsets: "3", failed: []setAside{{"k01", exitFail, "no good"}}, attempts: 2},
		getOffsets: [2]string{"0", "2"},
	},
	{
		name: "several partitions", text: firstInput("json", "-ETP %failed%") + doubledOutputs, input: [][]string{{"1", "{", "2"}, {}, {"[", "3", "4", "5"}},
		burst: outcome{
			out: "k00=2 k02=4 k21=6 k22=8 k23=10", offsets: "3 0 4", anyOrder: true,
			failed: []setAside{{"k01", exitBadInput, atOffset(1)}, {"k20", exitBadInput, "partition 2 offset 0"}},
		},
	},
}

// tooBadToSetAside fails the map before its output is sent, and is too large for the error topic.
var tooBadToSetAside = "bad" + noise(5000)

func programInput(commands string) string { return `inputs: [{kafka: "%from% ` + commands + `"}]` }

func TestRunAndAWatchAgreeOn(t *testing.T) {
	t.Parallel()
	for _, c := range parityCases {
		for _, delivery := range []string{"plain", "TID"} {
			if c.only != "" && c.only != delivery {
				continue
			}
			for _, mode := range []string{"map", "burst", "watch"} {
				t.Run(c.name+"/"+delivery+"/"+mode, func(t *testing.T) {
					t.Parallel()
					c.test(t, mode, delivery == "TID")
				})
			}
		}
	}
}

func (c parityCase) test(t *testing.T, mode string, transactional bool) {
	text, want, getOffsets := c.text, c.burst, c.getOffsets[1]
	switch mode {
	case "map":
		want, getOffsets = *cmp.Or(c.mapScope, &c.burst), c.getOffsets[0]
	case "burst":
		text += burstScope
	case "watch":
		want = *cmp.Or(c.watch, &c.burst)
	}
	r := newMapRig(t, text, transactional, c.input...)
	if c.side != nil {
		r.broker.Produce(t, kafkatest.Records(r.topics["%side%"], c.side...)...)
	}
	if mode == "watch" {
		r.judge(r.watch(c.stuck, want.offsets), want, "w")
	} else {
		r.run(want)
	}
	if c.side != nil {
		equal(t, "the offsets of the GET", r.offsets(r.group+"-get", "%side%"), getOffsets)
	}
}

// watch runs the map as a watch until it is idle, or until it is stuck at these offsets.
func (r *mapRig) watch(stuck, offsets string) *process {
	r.t.Helper()
	r.write("launcher.yaml", "watches: [{name: w, map: m.yaml, commit_interval: 10ms, retry: {attempts: 2, backoff: 1ms}}]")
	p := r.start("launch", "--until-idle", "100ms", "launcher.yaml")
	if stuck == "" {
		p.succeeds()
		return p
	}
	p.await("the state "+stuck+" at offsets "+offsets, func() bool {
		return strings.Contains(p.stderr.String(), "msg="+stuck) && r.offsets(r.group, "%in%") == offsets
	})
	p.interrupt()
	return p
}

// run runs the map once and judges it.
func (r *mapRig) run(want outcome, overrides ...string) *process {
	r.t.Helper()
	return r.finish(r.start(append([]string{"run", "m.yaml"}, overrides...)...), want)
}

func (r *mapRig) finish(p *process, want outcome) *process {
	r.t.Helper()
	equal(r.t, "the exit code", p.wait(), want.code)
	r.judge(p, want, "m.yaml")
	return p
}
