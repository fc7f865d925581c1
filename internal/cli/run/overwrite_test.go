package run_test

import (
	"os"
	"testing"
)

const consumingInput = `inputs: [{name: m, kafka: "%from%"}]` + "\n"

func TestASecondRunKeepsTheFirstRunsFile(t *testing.T) {
	for name, text := range map[string]string{
		"a card":      consumingInput + `outputs: [{file: out.txt, rule: m.value}]`,
		"burst scope": consumingInput + "scope: burst\n" + `outputs: [{file: out.txt, rule: m.value}]`,
		"a program":   consumingInput + "exec: [cat]\n" + `outputs: [{file: out.txt}]`,
		"a PUT":       consumingInput + `outputs: [{rule: 'PUT("FILE", "out.txt", m.value)'}]`,
		"a GET":       `outputs: [{file: out.txt, rule: 'GET("KAFKA", "%from%")'}]`,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.produce("a")
			b.mustRun(text)
			b.produce("b")
			b.exits(56, b.run(text), "out.txt is not empty", "--overwrite")
			b.wantFile("out.txt", "a")
			b.wantOffset(1)

			b.overwrite = true
			b.mustRun(text)
			b.wantFile("out.txt", "b")
		})
	}
}

func TestWhenARunMayReplaceAFile(t *testing.T) {
	b := newBench(t)
	b.produce("a")
	toTopic := consumingInput + `outputs: [{kafka: "%to%", rule: m.value}]`
	out := b.write("out.txt", "old")
	b.exits(56, b.run(toTopic, "-OF1", out), "not empty")
	b.dryRun = true
	b.mustRun(toTopic, "-OF1", out)
	b.dryRun = false
	b.mustRun(toTopic, "-OF1", out, "-IAKAFKA1", "-OCS never")
	b.mustRun(toTopic, "-OF1+", out)
	b.wantFile("out.txt", "aa")

	b.produce("b")
	b.mustRun(consumingInput + `outputs: [{file: out.txt, overwrite: true, rule: m.value}]`)
	b.wantFile("out.txt", "b")
	b.exits(3, b.run(consumingInput+`outputs: [{file: out.txt, overwrite: true, append: true, rule: m.value}]`), "contradicts")

	for range 2 {
		b.mustRun(consumingInput + `outputs: [{file: marked.txt, format: text, encoding: utf-8-bom, rule: m.value}]`)
	}
}

func TestASecondRunOnAFolderKeepsTheFirstRunsFile(t *testing.T) {
	b := offline(t)
	const output = `outputs: [{file: out.txt, rule: m.value}]`
	const taking = `inputs: [{name: m, file: "*.in", done: delete, settle: 0s}]` + "\n" + output
	b.write("1.in", "a")
	b.mustRun(taking)
	b.write("2.in", "b")
	b.exits(56, b.run(taking), "out.txt is not empty")
	b.wantFile("out.txt", "a")
	b.wantFile("2.in", "b")

	b.mustRun(`inputs: [{name: m, file: "*.in", settle: 0s}]` + "\n" + output)
	b.wantFile("out.txt", "b")
}

func TestAComputedPutKeepsAnEarlierRunsFile(t *testing.T) {
	b := newBench(t)
	putting := func(prefix string) string {
		return consumingInput + "scope: burst\n" + `outputs: [{rule: 'PUT("FILE", "` + prefix + `file-" + m.value[:1], m.value)'}]`
	}
	b.produce("a1", "a2", "b1")
	b.mustRun(putting(""), "-IAKAFKA1", "-SYNC")
	b.produce("b1", "c1", "a3")
	b.exits(56, b.run(putting(""), "-IAKAFKA1", "-ETP %failed%"), "file-a is not empty", "-OVERWRITE")
	b.wantFile("file-a", "a2")
	b.wantFile("file-c", "c1")
	b.wantOffset(5)

	b.mustRun(putting("-OVERWRITE "))
	b.wantFile("file-a", "a3")
}

func TestAFileThatAppearsDuringARunIsKept(t *testing.T) {
	b := newBench(t)
	b.produce("a")
	b.exits(56, b.run(consumingInput+"exec: [sh, -c, 'printf other >out.txt; cat']\noutputs: [{file: out.txt}]"), "not empty")
	b.wantFile("out.txt", "other")
	b.wantOffset(0)

	if err := os.Remove(b.path("out.txt")); err != nil {
		t.Fatal(err)
	}
	b.mustRun(consumingInput + `outputs: [{file: out.txt, rule: m.value}]`)
	b.wantFile("out.txt", "a")
}
