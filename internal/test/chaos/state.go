package main

import (
	"fmt"
	"os/exec"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/message"
)

const stateErrorTopic = "state-failed"

// stateMapFile numbers each order once. Two neighbouring ids count as one order that was sent twice. A bad message
// fails after it has drawn its number. The broker refuses the timestamp of some others, when later ones have drawn theirs.
const stateMapFile = `state: %s
inputs:
  - name: order
    kafka: %s -ETP %s
    format: json
    unique: {by: order.value.id - order.value.id %% 2, for: 1d}
outputs:
  - name: invoice
    kafka: %s
    format: json
    rule: |
      remember("number", next("invoice"));
      order.value.bad ? FAIL("bad on purpose") : {id: order.value.id, bad: false, text: order.value.text}
    headers: {%s: string(recall("number"))}
    timestamp: 'order.value.id %% %d == 0 ? 200000000000000 : nil'
`

func (r *run) stateCommand(s seat) (*exec.Cmd, error) {
	name := s.workload.name
	if r.sabotage == ownState {
		name = fmt.Sprint(s.name, "-", s.life)
	}
	s.protocol = ""
	text := fmt.Sprintf(stateMapFile, name, s.reader(), stateErrorTopic, s.transactor(s.workload.name), message.NumberHeader, message.RefusedEvery)
	return r.launch(s, text, launcherFile)
}

func (r *run) verifyState(w *workload, topics map[string][]check.Record) error {
	numbered, failed := topics[w.name], topics[stateErrorTopic]
	w.findings.OncePerOrder(r.input, numbered, failed)
	w.findings.Numbered(numbered)
	resent := len(r.input.Committed) - len(numbered) - len(failed)
	w.tally.remark = fmt.Sprintf("%d numbered, %d in the error topic and %d passed over", len(numbered), len(failed), resent)
	return nil
}
