package main

import (
	"fmt"
	"os/exec"
	"strings"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
)

// answerMapFile passes on the message that each set carries, and acknowledges each interchange.
const answerMapFile = `state: answer
inputs:
  - name: po
    file: answer/inbox/*/*.edi
    format: x12
    done: answer/archive
    failed: answer/kept
    settle: 100ms
outputs:
  - kafka: %s
    format: text
    key: po.value.MSG.MSG02
    rule: po.value.MSG.MSG01
  - file: acks/ack.edi
    roll: {records: 1}
    acknowledge: po
    control: {from: 1, to: 999999999}
`

// billMapFile gives each key's messages to one of three partners.
const billMapFile = `state: bill
inputs:
  - name: order
    kafka: %s
    format: json
outputs:
  - name: bill
    file: bills/{by}-{number}.edi
    format: x12
    roll: {every: 2s, records: %d, by: bill.ISA.ISA08}
    control: {from: 1, to: 999999999}
    rule: |
      {ISA: {ISA05: "ZZ", ISA06: "SELLER", ISA07: "ZZ", ISA08: "BUYER" + string(order.value.id %% %d %% 3)},
       GS: {GS01: "IN", GS08: "004010"}, ST: {ST01: "810"}, MSG: {MSG01: toJSON(order.value)}}
`

func (r *run) answerCommand(s seat) (*exec.Cmd, error) {
	return r.launch(s, fmt.Sprintf(answerMapFile, s.transactor(s.workload.name)), folderLauncherFile)
}

func (r *run) billCommand(s seat) (*exec.Cmd, error) {
	s.protocol = ""
	return r.launch(s, fmt.Sprintf(billMapFile, s.reader(), rolledRecords, message.Keys), launcherFile)
}

// orderSet is an 850. A faulty one gets a wrong count in its trailer.
type orderSet struct {
	segments []string
	faulty   bool
}

// envelop returns an interchange with one group.
func envelop(sender string, number int64, sets []orderSet) []byte {
	text := fmt.Appendf(nil, "ISA*00*%-10s*00*%-10[1]s*ZZ*%-15s*ZZ*%-15s*260131*0930*U*00401*%09d*0*P*>~GS*PO*%[2]s*SELLER*20260131*0930*%[4]d*X*004010~",
		"", sender, "SELLER", number)
	for i, set := range sets {
		count := len(set.segments) + 2
		if set.faulty {
			count++
		}
		text = fmt.Appendf(text, "ST*850*%04d~%s~SE*%d*%04[1]d~", i+1, strings.Join(set.segments, "~"), count)
	}
	return fmt.Appendf(text, "GE*%d*%d~IEA*1*%09[2]d~", len(sets), number)
}

// interchangeText has a set for each of a file's messages.
func interchangeText(number int64) []byte {
	var sets []orderSet
	for _, id := range fileIDs(number) {
		sets = append(sets, orderSet{segments: []string{fmt.Sprintf("MSG*%s*%s", id.Value(), id.Key())}, faulty: id.Bad()})
	}
	return envelop("BUYER", number+1, sets)
}

// verifyAnswer checks that each good set is in the topic once, and each interchange is answered once, with the right counts.
func (r *run) verifyAnswer(w *workload, topics map[string][]check.Record) error {
	answers := map[string][]string{} // each AK9, by its AK1
	for _, x := range w.findings.Interchanges(r.collected(w), 1) {
		for _, set := range x.Sets {
			answers[set[0]] = append(answers[set[0]], set[len(set)-1])
		}
	}
	var good, all []check.Record
	for number := range w.partner.files.Load() {
		before := len(good)
		for i, id := range fileIDs(number) {
			record := check.Record{ID: id, Partition: int32(number), Offset: int64(i)}
			all = append(all, record)
			if !id.Bad() {
				good = append(good, record)
			}
		}
		counts := fmt.Sprintf("*%d*%[1]d*%d", fileMessages, len(good)-before)
		switch given := answers[fmt.Sprint("AK1*PO*", number+1)]; {
		case len(given) == 0:
			w.findings.Add(check.Lost, 1, "the answer to interchange %d", number+1)
		case len(given) > 1:
			w.findings.Add(check.Duplicated, 1, "the answer to interchange %d", number+1)
		case !strings.HasSuffix(given[0], counts):
			w.findings.Add(check.Garbled, 1, "interchange %d is answered with %s", number+1, given[0])
		}
	}
	w.findings.ExactlyOnce(check.NewSharedTopic(good, all), check.Outlet{Name: w.name, Records: topics[w.name]})
	w.tally.messages = int64(len(good))
	w.tally.remark = fmt.Sprintf("from %d interchanges, with %d answers", w.partner.files.Load(), len(w.collector.files))
	return nil
}

// verifyBill checks that each input is once in the files of its own partner.
func (r *run) verifyBill(w *workload, _ map[string][]check.Record) error {
	var billed []check.Record
	for _, x := range w.findings.Interchanges(r.collected(w), 1) {
		for _, set := range x.Sets {
			id := message.Identify([]byte(strings.TrimPrefix(strings.Join(set, "~"), "MSG*")))
			if x.Receiver != fmt.Sprint("BUYER", uint64(id%message.Keys%3)) {
				w.findings.Add(check.Misrouted, 1, "message %d goes to %s", id, x.Receiver)
			}
			billed = append(billed, check.Record{ID: id, Offset: int64(len(billed))})
		}
	}
	w.findings.ExactlyOnce(r.input, check.Outlet{Name: "the interchanges", Records: billed})
	w.tally.remark = fmt.Sprintf("%d in %d interchanges", len(billed), len(w.collector.files))
	return nil
}
