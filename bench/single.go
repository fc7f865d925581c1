package main

import (
	"fmt"

	"kafka-adapter/header"
)

// singles times whole processes that move one message.
func (r *rig) singles() {
	data, file := newPayloads(1, 100), r.path("one")
	data.writeFile(file, header.Lines)
	runs := 7 * r.runs

	if w := (work{"One message: PUT", 1}); r.only.MatchString(w.Name) {
		writer := func(name string, args func(topic string) []string) tool {
			return tool{name, func() cost {
				topic := r.topic(1)
				defer r.drop(topic)
				spent := r.launch(nil, args(topic)...).wait(false)
				check(data.verify(r.values(topic, 1)))
				return spent
			}}
		}
		r.measure(w, runs,
			writer(us, func(topic string) []string { return r.ours("put", "-TP", topic, "--format", "lines", "--file", file) }),
			writer("kcat", func(topic string) []string { return r.kcat(kcatWriting, "-X", "linger.ms=0", "-t", topic, "-l", file) }))
	}

	topic := r.filled(1, data, "none")
	defer r.drop(topic)
	reader := func(name string, inGroup bool, args func(group string) []string) tool {
		return tool{name, func() cost {
			group := r.name()
			spent, output := r.capture(0, args(group)...)
			check(data.verify(data.lineEnds(output)))
			if inGroup && r.committed(group) != 1 {
				check(fmt.Errorf("%s did not commit its message", name))
			}
			return spent
		}}
	}
	get := r.ours("get", "-TP", topic, "-AOR", "earliest", "--format", "lines")
	if w := (work{"One message: GET", 1}); r.only.MatchString(w.Name) {
		r.measure(w, runs,
			reader(us, false, func(string) []string { return get }),
			reader("kcat", false, func(string) []string { return r.kcat(kcatReading, "-t", topic, "-c", "1") }))
	}
	if w := (work{"One message: GET in a group", 1}); r.only.MatchString(w.Name) {
		r.measure(w, runs,
			reader(us, true, func(group string) []string { return append(get, "-GID", group) }),
			reader("kcat", true, func(group string) []string {
				return r.kcat("-q -X check.crcs=true -X fetch.wait.max.ms=10 -X auto.offset.reset=earliest -c 1", "-G", group, topic)
			}))
	}
}

// committed returns the sum of a group's stored offsets.
func (r *rig) committed(group string) (sum int) {
	offsets, _ := r.admin.FetchOffsets(r.ctx, group) // a group that is not there yet has none
	for _, partitions := range offsets {
		for _, offset := range partitions {
			sum += int(max(offset.At, 0))
		}
	}
	return sum
}
