package main

import (
	"fmt"
	"os/exec"
	"sync/atomic"

	"kafka-adapter/internal/test/chaos/member"
)

const bothAssignors = "partition.assignment.strategy=cooperative-sticky,range"

// rounds is a circle of settings that has each of the moves in docs/groups.md. Neighbours can share a group.
var rounds = []string{
	protocols[cooperativeProtocol], protocols[consumerProtocol], protocols[cooperativeProtocol], bothAssignors,
	protocols[eagerProtocol], protocols[consumerProtocol], protocols[eagerProtocol], bothAssignors,
}

// mover takes a group from one protocol to the next, a member at a time.
type mover struct {
	members int
	steps   atomic.Int64 // how often a member has been given its next setting
}

// setting returns what a seat's next process is started with. The spare follows the first member.
func (m *mover) setting(index int) string {
	round := (int(m.steps.Load()) + m.members - 1 - index%m.members) / m.members
	return rounds[round%len(rounds)]
}

// step gives one more member its next setting, and returns that member.
func (m *mover) step(crew []*member.Member) *member.Member {
	return crew[int(m.steps.Add(1)-1)%m.members]
}

// converted reports whether some member is on the consumer protocol, as the group then is.
func (m *mover) converted() bool {
	return m.setting(0) == protocols[consumerProtocol] || m.setting(m.members-1) == protocols[consumerProtocol]
}

func (r *run) moveCommand(s seat) (*exec.Cmd, error) {
	s.protocol = s.workload.mover.setting(s.index)
	return r.launch(s, fmt.Sprintf(copyMapFile, s.reader(), s.transactor(s.workload.name)), launcherFile)
}
