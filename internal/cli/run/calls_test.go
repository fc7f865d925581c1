package run_test

import (
	"os"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func TestMessageContentNeverBecomesACommand(t *testing.T) {
	b := newBench(t)
	b.resources["suffix"] = "eu"
	b.broker.CreateTopic(t, b.out+"-eu", 2)
	bad := []string{"eu -TP " + b.in, "eu:1", "eu," + b.in, "%suffix%", `eu" -KEY "x`, "eu\n-ACK 0"}
	b.produce(append(bad, "eu")...)
	b.mustRun(`
inputs:  [{name: m, kafka: "%from% -ETP %failed%"}]
outputs: [{rule: 'PUT("KAFKA", "%srv% -TP %out%-" + m.value, "sent")'}]`)
	b.wantValues(b.out+"-eu", "sent")
	b.wantValues(b.failed, bad...)
}

func TestMessageContentNeverLeavesItsFolder(t *testing.T) {
	const text = `
inputs:  [{name: m, format: json}]
outputs: [{rule: 'PUT("FILE", "out/" + m.value[0] + m.value[1], GET("FILE", "in/" + m.value[2]))'}]`
	b := offline(t)
	for _, dir := range []string{"in", "out", "out/sub"} {
		if err := os.Mkdir(b.path(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	b.write("in/x", "data")
	b.write("private", "kept")
	for _, names := range []string{
		`["../private","x","x"]`, `[".",".","x"]`, `["a","\\..\\b","x"]`, `["a","\u0000","x"]`, `["","a","x"]`, `["s","ub","x"]`,
		`["a","b","../private"]`, `["a","b",".."]`, `["a","` + strings.Repeat("n", 300) + `","x"]`,
	} {
		b.exits(11, b.run(text, "-IE1", "["+names+"]"))
	}
	b.exits(8, b.run(text, "-IE1", `[["a","b","absent"]]`))
	b.mustRun(text, "-IE1", `[["%env:HOME%"," -APPEND..","x"]]`)
	b.wantFile("out/%env:HOME% -APPEND..", "data")
	b.wantFile("private", "kept")
}

func TestPutOnAFileReplacesOrAppendsAtCommit(t *testing.T) {
	const text = `
inputs: [{name: m, format: text}]
outputs:
  - rule: PUT("FILE", "last.txt", m.value)
  - rule: PUT("FILE", "-APPEND log-" + m.value + ".txt", string(m.offset))
  - rule: VALID([PUT("FILE", "dropped.txt", "x"), number(m.value)], nil)
  - {when: m.value == "bad", rule: FAIL("no")}`
	for _, scope := range []string{"PM", "PB"} {
		b := offline(t)
		b.exits(30, b.run(text, "-IE1", "a\nbad"))
		b.wantFile("last.txt", noFile)
		b.mustRun(text, "-IE1"+scope, "a\nb\na\nc")
		b.wantFile("last.txt", "c")
		b.wantFile("log-a.txt", "02")
		b.wantFile("dropped.txt", noFile)
	}
}

func TestAnAppendAfterAReplacementOfTheSameFileIsKept(t *testing.T) {
	const text = `
inputs: [{name: m, format: text}]
outputs:
  - {when: m.offset == 1, rule: 'PUT("FILE", "list-x", "head ")'}
  - rule: PUT("FILE", "-APPEND list-" + m.value, string(m.offset))`
	for _, scope := range []string{"PM", "PB"} {
		b := offline(t)
		b.mustRun(text, "-IE1"+scope, "x\nx\ny\nx")
		b.wantFile("list-x", "head 13")
		b.wantFile("list-y", "2")
	}
}

func TestFramesPassFromGetToPut(t *testing.T) {
	b := newBench(t)
	records := kafkatest.Records(b.in, "a", "b")
	records[1].Key = []byte("k")
	b.broker.Produce(t, records...)
	b.mustRun(`outputs: [{rule: 'PUT("KAFKA", "%to% -HDR 3", GET("KAFKA", "%from% -HDR 3"))'}]`)
	if got := describe(b.broker.ReadAll(t, b.out)); got != "=a|k=b" {
		t.Errorf("got %s", got)
	}
	b.wantOffset(2)
}

func TestAGetWithoutAGroupStartsAfreshEachTime(t *testing.T) {
	b := newBench(t)
	b.produce("a", "b")
	b.mustRun(`
inputs:  [{name: m, format: text}]
outputs: [{kafka: "%to%", rule: 'VALID(GET("KAFKA", "%srv% -TP %in%:0-" + m.value) ?? "none", "code " + string(LASTERRORCODE()))'}]`,
		"-IE1", "1\n0\n1\n2\nx")
	b.wantValues(b.out, "b", "a", "b", "none", "code 11")
}

func TestAGetsOffsetsFollowItsBurst(t *testing.T) {
	const text = `
inputs: [{name: m, kafka: "%from%"}]
outputs:
  - {name: ticket, rule: 'GET("KAFKA", "%srv% -TP %tickets% -GID %tickets%")'}
  - {kafka: "%to%", rule: 'm.value == "bad" ? FAIL("no") : m.value + ticket'}`
	b := newBench(t)
	tickets := b.broker.Topic(t, 1)
	b.resources["tickets"] = tickets
	b.broker.Produce(t, kafkatest.Records(tickets, "1", "2", "3", "4")...)
	b.produce("a", "bad", "b")
	wantTickets := func(want int64) {
		t.Helper()
		if got := b.broker.Committed(t, tickets, tickets)[0]; got != want {
			t.Errorf("%d tickets are used, want %d", got, want)
		}
	}
	b.exits(30, b.run(text))
	b.exits(30, b.run(text, "-IAKAFKA1", "-ETP %failed%"), "use scope: burst")
	wantTickets(0)
	b.mustRun(text, "-IAKAFKA1PB", "-ETP %failed%")
	b.wantValues(b.out, "a1", "b2")
	b.wantValues(b.failed, "bad")
	wantTickets(2)
}
