package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"kafka-adapter/header"
)

// growth runs kafka-adapter alone on two sizes, ten times apart. By default the larger is 2 GB.
func (r *rig) growth() {
	if !r.only.MatchString("Growth") {
		return
	}
	for _, count := range []int{r.messages * 2 / 5, r.messages * 4} {
		file, topic := r.path("growth"), r.topic(1)
		newPayloads(count, 100).writeFile(file, header.Lines)
		put := r.launch(nil, r.ours("put", "-TP", topic, "--format", "lines", "--file", file)...).wait(false)
		var got uint32
		get := r.pipeFrom(func(pipe *os.File) { got = checksum(pipe) }, r.ours("get", "-TP", topic, "-QTY", "S", "-LSN", "0", "--format", "lines")...)

		written := must(os.Open(file))
		if checksum(written) != got {
			check(fmt.Errorf("the %d messages came back changed", count))
		}
		check(written.Close())
		check(os.Remove(file))
		r.drop(topic)
		printRow(fmt.Sprintf("Growth: PUT %d × 100 B", count), us, put, put)
		printRow(fmt.Sprintf("Growth: GET %d × 100 B", count), us, get, get)
	}
}

func checksum(in io.Reader) uint32 {
	sum := crc32.NewIEEE()
	must(io.CopyBuffer(sum, struct{ io.Reader }{in}, make([]byte, 1<<20)))
	return sum.Sum32()
}
