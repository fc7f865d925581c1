package acceptance

import (
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

// family makes topics whose names share a stem.
type family struct {
	*kafkatest.Broker
	t    *testing.T
	stem string
}

// newFamily has STEM.eu and STEM.us, and STEM-old, which STEM.* does not match.
func newFamily(t *testing.T) *family {
	t.Parallel()
	b := kafkatest.Shared(t)
	f := &family{Broker: b, t: t, stem: b.Name(t)}
	f.add(".eu", "a")
	f.add(".us", "b")
	f.add("-old", "z")
	return f
}

func (f *family) add(suffix string, values ...string) {
	f.CreateTopic(f.t, f.stem+suffix, 1)
	f.Produce(f.t, kafkatest.Records(f.stem+suffix, values...)...)
}

func (f *family) remove(suffix string) {
	_, err := f.Admin(f.t).DeleteTopic(kafkatest.Context(f.t), f.stem+suffix)
	must(f.t, err)
	kafkatest.Eventually(f.t, "the topic to go", func() bool {
		topics, err := f.Admin(f.t).ListTopics(kafkatest.Context(f.t))
		return err == nil && !topics.Has(f.stem+suffix)
	})
}

func (f *family) expand(text string) string {
	return strings.NewReplacer("STEM", f.stem, "BROKER", f.Addr()).Replace(text)
}

func (f *family) get(commands string) string {
	return strings.Join(sorted(values(get(f.t, f.Broker, f.expand(commands)))), " ")
}

// start runs a verb with its options, on the family's broker.
func (f *family) start(verb, commands string) *process {
	args := append(strings.Fields(f.expand(verb)), f.expand("-SRV BROKER "+commands))
	return launch(f.t, kafkatest.Command(f.t, kafkatest.Binary(f.t), args...))
}

// folder returns a rig whose m.yaml is text.
func (f *family) folder(text string) *mapRig {
	r := &mapRig{t: f.t, dir: f.t.TempDir()}
	r.write("m.yaml", f.expand(text))
	return r
}

func TestGetReadsWhatAPatternMatches(t *testing.T) {
	f := newFamily(t)
	f.add(".files", "y")
	for items, want := range map[string]string{
		"STEM.*":                "a b",
		"STEM.*:*":              "a b",
		"STEM?e?":               "a",
		"STEM.* STEM*u STEM.eu": "a b",
		"STEM.u* STEM-old:0":    "b z",
		"STEM.* STEM.files":     "a b y",
	} {
		equal(t, items, f.get("-TP "+items+everything), want)
	}
	f.start("get", "-TP STEM_*"+everything).fails(exitSourceDown, f.expand("no topic matches STEM_*"), "did you mean", f.stem+".eu")
	f.start("get", "-TP STEM.f*"+everything).fails(exitSourceDown, f.expand("passes over topic STEM.files"))
}

func TestAGroupReadsALaterMatchFromItsBeginning(t *testing.T) {
	f := newFamily(t)
	joined, direct := "-TP STEM.* -GID STEM -AOR latest"+everything, "-TP STEM.*:* -GID STEM-direct -AOR latest"+everything
	equal(t, "the first GETs", f.get(joined)+f.get(direct), "")
	f.add(".asia", "c", "d")
	f.remove(".us")
	equal(t, "the next, under -AOR none", f.get(strings.Replace(joined, "latest", "none", 1)), "c d")
	equal(t, "the next, without joining", f.get(direct), "c d")
	equal(t, "the offset", f.Committed(t, f.stem, f.stem+".asia")[0], 2)
}

func TestAnEndlessGetFollowsAPattern(t *testing.T) {
	f := newFamily(t)
	p := f.start("get --format lines", "-TP STEM.* -GID STEM -AOR earliest -QTY S -LSN S -AP metadata.max.age.ms=200")
	p.awaitLines(2)
	f.remove(".us")
	f.add(".asia", "c")
	p.awaitLines(3)
	equal(t, "the output", sorted(strings.Fields(p.interrupt())), []string{"a", "b", "c"})
}

func TestASessionSeesAPatternsMatchesAtEachGet(t *testing.T) {
	f := newFamily(t)
	s, ctx := newSession(t), kafkatest.Context(t)
	read := func() string {
		messages, err := s.GetMessages(ctx, f.expand("-SRV BROKER -TP STEM.* -GID STEM"+everything))
		must(t, err)
		var all []string
		for _, m := range messages {
			all = append(all, string(m.Value))
		}
		return strings.Join(sorted(all), " ")
	}
	equal(t, "the first GET", read(), "a b")
	must(t, s.Commit(ctx))
	f.add(".asia", "c")
	f.remove(".us")
	equal(t, "the second", read(), "c")
	s.Rollback()
	equal(t, "after a rollback", read(), "c")
	must(t, s.Commit(ctx))
	equal(t, "the offset", f.Committed(t, f.stem, f.stem+".asia")[0], 1)
}

func TestAPatternTakesNoInternalTopic(t *testing.T) {
	f := newFamily(t)
	f.get("-TP STEM.eu -GID STEM" + everything) // so that __consumer_offsets exists
	f.start("get", "-TP __consumer*"+everything).fails(exitSourceDown, "no topic matches")
}

func TestAMapsPatternsPassOverWhatItWrites(t *testing.T) {
	f := newFamily(t)
	for _, suffix := range []string{".out", ".put", ".default", ".failed"} {
		f.add(suffix, "old")
	}
	r := f.folder(`
inputs: [{name: m, format: text, kafka: "-SRV BROKER -TP STEM.* -GID STEM -ETP STEM.failed -QTY S -LSN 0"}]
scope: burst
outputs:
  - {kafka: "-SRV BROKER -TP STEM.out", rule: 'm.value + string(len(GET("KAFKA", "-SRV BROKER -TP STEM.* -QTY S")))'}
  - {kafka: "-SRV BROKER -TP STEM.default", topic: nil, rule: 'PUT("KAFKA", "-SRV BROKER -TP STEM.put", m.value) ?? m.value'}
`)
	r.start("run", "m.yaml").succeeds()
	equal(t, "the card's topic", f.get("-TP STEM.out"+everything), "a2 b2 old")
	equal(t, "the PUT's topic", f.get("-TP STEM.put"+everything), "a b old")
}

func TestAMapCannotComputeATopicThatItsPatternMatches(t *testing.T) {
	f := newFamily(t)
	f.add(".done-a")
	for _, output := range []string{
		`{kafka: "-SRV BROKER -TP STEM-old", topic: '"STEM.done-" + m.value', rule: m.value}`,
		`{file: log.txt, rule: 'PUT("KAFKA", "-SRV BROKER -TP STEM.done-" + m.value, m.value) ?? m.value'}`,
	} {
		r := f.folder(`inputs: [{name: m, format: text, kafka: "-SRV BROKER -TP STEM.e* STEM.d* -QTY S -LSN 0"}]` + "\noutputs: [" + output + "]")
		r.start("run", "m.yaml").fails(exitUsage, f.expand("topic STEM.done-a, which the input's pattern STEM.d* matches"))
	}
	equal(t, "what was written", f.get("-TP STEM.done-a"+everything), "")
}

func TestAMapTestAnswersAPatternFromItsGets(t *testing.T) {
	t.Parallel()
	r := &mapRig{t: t, dir: t.TempDir()}
	r.write("m.yaml", `
inputs: [{name: m, format: text, kafka: "-SRV localhost -TP in.*"}]
outputs: [{name: out, kafka: "-SRV localhost -TP out", rule: 'm.topic + GET("KAFKA", "-SRV localhost -TP rates.* -QTY S")'}]`)
	r.write("m.test.yaml", `
map: m.yaml
tests:
  - name: patterns
    inputs: {m: [{value: a}]}
    gets: {rates.eu: [{value: E}], rates.us: [{value: U}], other: [{value: O}]}
    outputs: {out: [{value: in.xEU}]}`)
	r.start("test", "m.test.yaml").succeeds()
}

func TestTheOtherVerbsTakeAPattern(t *testing.T) {
	f := newFamily(t)
	for _, verb := range []string{"topics", "topics settings", "offsets set --to 1 --execute", "offsets", "check"} {
		commands := "-TP STEM.*"
		if !strings.HasPrefix(verb, "topics") {
			commands += " -GID STEM"
		}
		shown := f.start(verb, commands).succeeds()
		if !strings.Contains(shown, f.stem+".eu") || !strings.Contains(shown, f.stem+".us") || strings.Contains(shown, f.stem+"-old") {
			t.Errorf("%s shows:\n%s", verb, shown)
		}
	}
	equal(t, "the offset that was set", f.Committed(t, f.stem, f.stem+".us")[0], 1)
	f.start("topics", "-TP STEM_*").fails(exitSourceDown, "no topic matches")
	checked := f.start("check", "-TP STEM_*")
	equal(t, "check's exit code", checked.wait(), exitSourceDown)
	equal(t, "check tells of no match", strings.Contains(checked.stdout.String(), "no topic matches"), true)
	equal(t, "explain shows the pattern", strings.Contains(f.start("explain", "-TP STEM.*").succeeds(), f.stem+".*"), true)

	watch := f.start("watch --format lines --until-idle 1s", "-TP STEM.* -GID STEM-watch -AOR earliest")
	equal(t, "what a watch reads", sorted(strings.Fields(watch.succeeds())), []string{"a", "b"})
}

func TestReplayTakesAPattern(t *testing.T) {
	f := newFamily(t)
	f.add(".again")
	f.add(".failed")
	r := f.folder(`
inputs: [{name: m, format: text, kafka: "-SRV BROKER -TP STEM.eu -GID STEM -ETP STEM.failed -QTY S -LSN 0"}]
scope: burst
outputs: [{kafka: "-SRV BROKER -TP STEM.again", rule: FAIL("no")}]`)
	r.start("run", "m.yaml").succeeds()
	f.start("replay --execute", "-TP STEM.f* -GID STEM-replay").succeeds()
	equal(t, "the topic that it came from", f.get("-TP STEM.eu"+everything), "a a")
}

func TestAPatternIsRefusedWhereItMakesNoSense(t *testing.T) {
	f := newFamily(t)
	for _, c := range []struct{ verb, commands, says string }{
		{"put", "-TP a.*", "is a pattern, which only a consumer takes"},
		{"get", "-TP a.*:0", "takes no partition or offset"},
		{"get", "-TP a.*:0-5", "takes no partition or offset"},
		{"get", "-TP a.* a.b:0", "named already"},
		{"get", "-TP (a|b).*", "no regular expression"},
		{"get", "-TP a.* b -CU set", "has a pattern"},
		{"get", "-TP a -ETP a.*", "holds only the letters"},
		{"topics create", "-TP a.*", "is a pattern"},
	} {
		f.start(c.verb, c.commands).fails(exitUsage, c.says)
	}
	p := f.folder(`
inputs: [{name: m, kafka: "-SRV BROKER -TP a"}, {name: rates, kafka: "-SRV BROKER -TP rates.*", index: $key, follow: true}]
outputs: [{file: out.txt, rule: m.value}]`).start("run", "m.yaml")
	p.wait()
	p.said("a followed table cannot have a topic pattern")
}
