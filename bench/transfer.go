package main

import (
	"fmt"
	"iter"
	"os"
	"strconv"

	"kafka-adapter/header"
)

// shape is one kind of data to move.
type shape struct {
	data       payloads
	partitions int
	codec      string
	frames     bool
}

func (s shape) work(verb string) work {
	name := fmt.Sprintf("%s %d B, %s, %d partition", verb, s.data.size, s.format(), s.partitions)
	if s.partitions > 1 {
		name += "s"
	}
	if s.codec != "none" {
		name += ", " + s.codec
	}
	return work{name, s.data.count}
}

func (s shape) format() string {
	if s.frames {
		return "frames"
	}
	return "lines"
}

func (s shape) ourFormat() []string {
	if s.frames {
		return []string{"-HDR", "3"}
	}
	return []string{"--format", "lines"}
}

func (r *rig) transfers() {
	small, large := newPayloads(r.messages, 100), newPayloads(r.messages/100, 10_000)
	for _, s := range []shape{{small, 1, "none", false}, {small, 12, "none", false}, {large, 1, "none", false}, {large, 1, "zstd", false}} {
		shapes := []shape{s}
		if s.data.size == small.size {
			s.frames = true
			shapes = append(shapes, s)
		}
		r.gets(shapes)
		r.puts(shapes)
	}
}

// gets reads one topic in each of its shapes.
func (r *rig) gets(shapes []shape) {
	topic := ""
	for _, s := range shapes {
		if !r.only.MatchString(s.work("GET").Name) {
			continue
		}
		if topic == "" {
			topic = r.filled(s.partitions, s.data, s.codec)
		}
		reader := func(name string, frames bool, args []string) tool {
			return tool{name, func() cost {
				spent, output := r.capture(s.data.count*(s.data.size+70), args...)
				values := s.data.lineEnds(output)
				if frames {
					values = framed(output)
				}
				check(s.data.verify(values))
				return spent
			}}
		}
		count, kcatFormat := strconv.Itoa(s.data.count), `%s\n`
		if s.frames { // kcat cannot write frames, so it prints the same fields
			kcatFormat = `%k %t %p %o %T %h %s\n`
		}
		r.measure(s.work("GET"), r.runs,
			reader(us, s.frames, append(r.ours("get", "-TP", topic, "-QTY", "S", "-LSN", "0"), s.ourFormat()...)),
			reader("kgo", s.frames, r.kgo("get", topic, s.format(), count)),
			reader("kcat", false, r.kcat(kcatReading, "-t", topic, "-c", count, "-f", kcatFormat)),
			reader("Java", s.frames, r.java("Peer", "get", topic, s.format(), count)))
	}
	if topic != "" {
		r.drop(topic)
	}
}

// formats compares a GET as JSON Lines with one as plain lines.
func (r *rig) formats() {
	w := work{"GET 100 B, --format json", r.messages}
	if !r.only.MatchString(w.Name) {
		return
	}
	data := newPayloads(w.Messages, 100)
	topic := r.filled(1, data, "none")
	defer r.drop(topic)
	reader := func(name, format string, values func([]byte) iter.Seq[[]byte]) tool {
		return tool{name, func() cost {
			spent, output := r.capture(data.count*(data.size+130), r.ours("get", "-TP", topic, "-QTY", "S", "-LSN", "0", "--format", format)...)
			check(data.verify(values(output)))
			return spent
		}}
	}
	r.measure(w, r.runs, reader(us, "json", jsonValues), reader("ours as lines", "lines", data.lineEnds))
}

func (r *rig) puts(shapes []shape) {
	lines, frames := r.path("lines"), r.path("frames")
	defer os.Remove(lines)
	defer os.Remove(frames)
	for _, s := range shapes {
		if !r.only.MatchString(s.work("PUT").Name) {
			continue
		}
		if _, err := os.Stat(lines); err != nil {
			s.data.writeFile(lines, header.Lines)
		}
		file := lines
		if s.frames {
			file = frames
			s.data.writeFile(frames, header.Raw)
		}
		writer := func(name string, args func(topic string) []string) tool {
			return tool{name, func() cost {
				topic := r.topic(s.partitions)
				defer r.drop(topic)
				spent := r.launch(nil, args(topic)...).wait(false)
				check(s.data.verify(r.values(topic, s.data.count)))
				return spent
			}}
		}
		r.measure(s.work("PUT"), r.runs,
			writer(us, func(topic string) []string {
				return append(r.ours("put", "-TP", topic, "-CT", s.codec, "--file", file), s.ourFormat()...)
			}),
			writer("kgo", func(topic string) []string { return r.kgo("put", topic, s.format(), file, s.codec) }),
			// kcat cannot read frames, so it gets the same payloads as lines.
			writer("kcat", func(topic string) []string { return r.kcat(kcatWriting, "-t", topic, "-z", s.codec, "-l", lines) }),
			writer("Java", func(topic string) []string { return r.java("Peer", "put", topic, s.format(), file, s.codec) }))
	}
}
