package run_test

import (
	"os"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
)

const (
	linesIn      = "inputs: [{name: m, file: in.txt, format: text}]\n"
	pointToState = "docs/state.md"
)

func TestAMapThatReadsWhatItWritesIsRefusedAtLoad(t *testing.T) {
	const following = `inputs: [{name: m, kafka: "%from%"}, {name: seen, kafka: "%to%", index: $key, follow: true}]` + "\n"
	for _, text := range []string{
		linesIn + `outputs: [{rule: 'PUT("FILE", "n.txt", GET("FILE", "./n.txt") + 1)'}]`,
		linesIn + `outputs: [{file: log.txt, append: true, rule: 'len(GET("FILE", "log.txt"))'}]`,
		linesIn + `outputs: [{rule: 'PUT("FILE", "n/" + m.value, GET("FILE", "n/" + m.value) + 1)'}]`,
		linesIn + `outputs: [{kafka: "%to%", rule: 'GET("KAFKA", "%to% -TAIL 1")'}]`,
		linesIn + `outputs: [{rule: 'GET("KAFKA", "%to%")'}, {rule: 'PUT("KAFKA", "%to% -KEY " + m.value, "x")'}]`,
		strings.Replace(following, "follow: true", "refresh: 1s", 1) + `outputs: [{kafka: "%to%", rule: m.value, when: 'seen[m.key] == nil'}]`,
		`inputs: [{name: m, kafka: "%from%"}, {name: seen, file: log.txt, format: text, refresh: 1s}]
outputs: [{rule: 'm.value in seen ? nil : PUT("FILE", "log.txt", m.value)'}]`,
		following + `outputs: [{kafka: "%to%", rule: m.value, when: 'seen[m.key] == nil'}]`,
		following + `outputs: [{rule: 'seen[m.key] ?? PUT("KAFKA", "%to%", m.value)'}]`,
	} {
		b := offline(t)
		_, err := mapping.Load(b.write("m.yaml", text), mapping.LoadOptions{Resources: b.resources})
		if err == nil || !strings.Contains(fault.Describe(err), pointToState) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestARunOfOneBurstMayReadWhatItWrites(t *testing.T) {
	const counter = `outputs: [{rule: 'PUT("FILE", "n.txt", GET("FILE", "n.txt") + 1)'}]`
	b := offline(t)
	b.write("n.txt", "0")
	b.write("in.txt", "a\nb\n")
	b.mustRun(counter)
	b.mustRun("inputs: [{file: in.txt, format: text, fetch: integral}]\n" + counter)
	b.wantFile("n.txt", "2")
}

func TestAComputedPathMayNotLeadToWhatTheMapWritesOrGets(t *testing.T) {
	for _, c := range []struct {
		rule, good, bad string
		code            int
	}{
		{`PUT("FILE", "d/b.out", VALID(GET("FILE", "d/" + m.value), "x"))`, "a.in", "b.out", 8},
		{`PUT("FILE", "d/" + m.value + ".out", GET("FILE", "d/" + m.value))`, "a.in", "b.out", 8},
		{`VALID(PUT("FILE", "d/" + m.value, GET("FILE", "d/a.in")), nil)`, "b.out", "a.in", 11},
	} {
		b := offline(t)
		if err := os.Mkdir(b.path("d"), 0o700); err != nil {
			t.Fatal(err)
		}
		b.write("d/a.in", "a")
		text := linesIn + "outputs: [{rule: '" + c.rule + "'}]"
		b.write("in.txt", c.good)
		b.mustRun(text)
		b.write("in.txt", c.bad)
		b.exits(c.code, b.run(text), c.bad, pointToState)
	}
}

func TestAComputedTopicMayNotBeOneThatTheMapWritesOrReads(t *testing.T) {
	for _, c := range []struct {
		text string
		code int
	}{
		{linesIn + `outputs: [{kafka: "%to%", rule: 'VALID(GET("KAFKA", "%srv% -TP " + m.value), "x")'}]`, 8},
		{linesIn + `outputs: [{rule: 'PUT("KAFKA", "%srv% -TP " + m.value, GET("KAFKA", "%srv% -TP " + m.value) ?? "x")'}]`, 11},
		{`inputs: [{name: m, file: in.txt, format: text}, {kafka: "%to%", index: $key, follow: true}]
outputs: [{kafka: "%srv% -TP %failed%", topic: m.value, rule: m.value}]`, 11},
	} {
		b := newBench(t)
		b.write("in.txt", b.out)
		b.exits(c.code, b.run(c.text), b.out, pointToState)
		b.wantValues(b.out)
	}
}

func TestAnotherAddressOfTheClusterHidesNoFeedback(t *testing.T) {
	for _, text := range []string{
		linesIn + `outputs: [{kafka: "%to%", rule: 'GET("KAFKA", "%twice%") ?? "x"'}]`,
		`inputs: [{name: m, file: in.txt, format: text}, {kafka: "%twice%", index: $key, follow: true}]
outputs: [{kafka: "%to%", rule: m.value}]`,
	} {
		b := newBench(t)
		address := strings.Fields(b.resources["srv"])[1]
		b.resources["twice"] = strings.Replace(b.resources["to"], address, address+","+address, 1)
		b.write("in.txt", "a")
		b.exits(56, b.run(text), pointToState)
		b.wantValues(b.out)
	}
}
