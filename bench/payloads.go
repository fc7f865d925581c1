package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"

	"kafka-adapter/header"
)

const numberWidth = 10

// prose is seeded words, which compress about as well as text does.
var prose = sync.OnceValue(func() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([][]byte, 2000)
	for i := range words {
		for range 2 + random.IntN(9) {
			words[i] = append(words[i], byte('a'+random.IntN(26)))
		}
	}
	var text []byte
	for len(text) < 16<<20 {
		text = append(append(text, words[random.IntN(1+random.IntN(len(words)))]...), ' ')
	}
	return text
})

// payloads is a numbered set of messages of one size.
type payloads struct {
	count, size int
	text        []byte
}

func newPayloads(count, size int) payloads { return payloads{count: count, size: size, text: prose()} }

func (p payloads) body(i int) []byte {
	start := i * p.size % (len(p.text) - p.size)
	return p.text[start : start+p.size-numberWidth]
}

func (p payloads) append(dst []byte, i int) []byte {
	return append(strconv.AppendInt(slices.Grow(dst, p.size), 1e9+int64(i), 10), p.body(i)...)
}

// verify fails unless values holds each payload exactly once.
func (p payloads) verify(values iter.Seq[[]byte]) error {
	return eachOnce(p.count, values, func(value []byte) (int, bool) {
		number, err := strconv.Atoi(string(value[:min(numberWidth, len(value))]))
		i := number - 1e9
		return i, err == nil && i >= 0 && bytes.Equal(value[numberWidth:], p.body(i))
	})
}

// eachOnce fails unless values holds each of count messages exactly once. Identify gives a value's number, and whether it is right.
func eachOnce(count int, values iter.Seq[[]byte], identify func([]byte) (int, bool)) error {
	seen, found := make([]bool, count), 0
	for value := range values {
		i, right := identify(value)
		if !right || i < 0 || i >= count || seen[i] {
			return fmt.Errorf("a message is damaged or repeated: %.250q", value)
		}
		seen[i] = true
		found++
	}
	if found != count {
		return fmt.Errorf("%d of %d messages arrived", found, count)
	}
	return nil
}

func (p payloads) writeFile(path string, format header.Format) {
	file := must(os.Create(path))
	buffered := bufio.NewWriter(file)
	writer := header.NewWriter(buffered, header.Options{Format: format, Layout: header.Layout{Version: 3}})
	m := header.Message{Partition: header.AnyPartition}
	for i := range p.count {
		m.Value = p.append(m.Value[:0], i)
		check(writer.Write(&m))
	}
	check(writer.Flush())
	check(buffered.Flush())
	check(file.Sync()) // or the disk would still be busy with it during the first run
	check(file.Close())
}

// lineEnds yields the payload at the end of each line.
func (p payloads) lineEnds(output []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(output) {
			if !yield(line[max(len(line)-1-p.size, 0) : len(line)-1]) {
				return
			}
		}
	}
}

// jsonValues yields the value in each line of get --format json. Payloads need no escapes,
// and parsing every line would take longer than the work, so a sample proves the syntax.
func jsonValues(output []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		lines := 0
		for line := range bytes.Lines(output) {
			_, value, _ := bytes.Cut(line, []byte(`"value":"`))
			value, _, _ = bytes.Cut(value, []byte(`"`))
			lines++
			if lines%100 == 1 && !json.Valid(line) {
				value = line
			}
			if !yield(value) {
				return
			}
		}
	}
}

// framed yields each frame's payload, by the lengths alone.
func framed(output []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		sized := func() []byte {
			size := 4 + int(binary.BigEndian.Uint32(output))
			field := output[4:size]
			output = output[size:]
			return field
		}
		for len(output) > 0 {
			sized()
			if !yield(sized()) {
				return
			}
		}
	}
}
