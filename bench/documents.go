package main

import (
	"bufio"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"kafka-adapter/internal/test/kafkatest/apache"
)

const (
	x12Work      = "Document: X12 to JSON"
	edifactWork  = "Document: EDIFACT to JSON"
	copybookWork = "Document: copybook records to JSON"

	documentFolder = "bench/testdata/documents/"

	documentPeers = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafka-adapter</groupId><artifactId>document-peers</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>io.xlate</groupId><artifactId>staedi</artifactId><version>1.26.0</version></dependency>
    <dependency><groupId>za.co.absa.cobrix</groupId><artifactId>cobol-parser_2.12</artifactId><version>2.6.9</version></dependency>
    <dependency><groupId>org.scala-lang</groupId><artifactId>scala-library</artifactId><version>2.12.20</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-nop</artifactId><version>2.0.16</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>2.0.16</version></dependency>
  </dependencies>
</project>
`
)

// documentKind is a format in which the benchmark writes orders.
type documentKind struct {
	mapFile string
	// write writes so many orders, and what each tool must print for them.
	write func(file io.Writer, want printouts, count int)
}

// printouts has a checksum of the right output for each tool, by its name.
type printouts map[string]hash.Hash32

var (
	x12Orders      = documentKind{"x12.map.yaml", x12.write}
	edifactOrders  = documentKind{"edifact.map.yaml", edifact.write}
	copybookOrders = documentKind{"copybook.map.yaml", writeRecords}
)

func newPrintouts() printouts {
	return printouts{us: crc32.NewIEEE(), "omniparser": crc32.NewIEEE(), "StAEDI": crc32.NewIEEE(), "Cobrix": crc32.NewIEEE()}
}

// ordersIn returns how many orders fill so many megabytes.
func (k documentKind) ordersIn(megabytes int) int {
	const sample = 900
	var size byteCounter
	k.write(&size, newPrintouts(), sample)
	return megabytes * 1e6 / (int(size) / sample)
}

type byteCounter int

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}

// documents times files of orders on their way to JSON lines.
func (r *rig) documents() {
	file := r.path("document")
	defer os.Remove(file)
	for _, d := range []struct {
		name string
		documentKind
		syntax *ediSyntax
	}{{x12Work, x12Orders, x12}, {edifactWork, edifactOrders, edifact}, {copybookWork, copybookOrders, nil}} {
		if !r.only.MatchString(d.name) {
			continue
		}
		count := d.ordersIn(r.megabytes)
		want := d.writeFile(file, count)
		printer := func(name string, args func() []string) tool {
			return tool{name, func() cost { return r.expect(want[name].Sum32(), args()...) }}
		}
		tools := []tool{printer(us, func() []string { return r.oursOnDocument(d.documentKind, file) })}
		if d.syntax == nil {
			tools = append(tools, printer("Cobrix", func() []string { return r.documentJava("Records", documentFolder+"order.cpy", file) }))
		} else {
			tools = append(tools,
				printer("omniparser", func() []string { return r.omniparser(d.syntax, file) }),
				printer("StAEDI", func() []string { return r.documentJava("Segments", file) }))
		}
		r.measure(work{d.name, count}, r.runs, tools...)
	}
}

// growDocument returns the run of a kind of document for growth.
func (r *rig) growDocument(k documentKind) func(count int) []verbCost {
	return func(count int) []verbCost {
		file := r.path("document")
		defer os.Remove(file)
		want := k.writeFile(file, count)
		return []verbCost{{"to JSON", r.expect(want[us].Sum32(), r.oursOnDocument(k, file)...)}}
	}
}

func (k documentKind) writeFile(path string, count int) printouts {
	want := newPrintouts()
	writeSynced(path, func(file io.Writer) { k.write(file, want, count) })
	return want
}

// writeSynced waits for the disk, which would otherwise still be busy with the file during the first run.
func writeSynced(path string, write func(io.Writer)) {
	file := must(os.Create(path))
	buffered := bufio.NewWriterSize(file, 1<<20)
	write(buffered)
	check(buffered.Flush())
	check(file.Sync())
	check(file.Close())
}

func (r *rig) oursOnDocument(k documentKind, file string) []string {
	return []string{r.path("kafka-adapter"), "run", documentFolder + k.mapFile, "-IF1", file}
}

func (r *rig) omniparser(x *ediSyntax, file string) []string {
	return []string{"env", "GOGC=400", r.goPeer("bench/testdata/omniparser"), file, x.terminator, x.element, x.component, x.release}
}

// documentJava runs a driver of StAEDI or Cobrix, which it first fetches and compiles.
func (r *rig) documentJava(class string, args ...string) []string {
	jars := func() (string, error) { return apache.Jars("staedi-1.26.0-cobrix-2.6.9", documentPeers) }
	if _, err := os.Stat(r.path(class + ".class")); err != nil {
		r.prepare(must(apache.JavaWith(r.ctx, jars, nil, "com.sun.tools.javac.Main", "-proc:none", "-d", r.dir,
			"bench/java/"+class+".java", "bench/java/JsonLines.java")))
	}
	command := must(apache.JavaWith(r.ctx, jars, []string{"-XX:+UseSerialGC"}, class, args...)).Args
	command[slices.Index(command, "-cp")+1] += ":" + r.dir
	return command
}
