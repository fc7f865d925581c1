package kafka

import (
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
)

// reviewScheduled refuses what input 1 cannot do on a schedule.
func reviewScheduled(s *commands.Consumer) error {
	switch {
	case !s.Until.IsZero():
		return fault.Refuse("a schedule reads up to each of its times, so -UNTIL cannot name one", "leave -UNTIL out, or give it an age such as 5m")
	case s.Commit == commands.CommitAuto:
		return errEarlyCommit
	case s.CatchUp != "":
		return fault.Refuse("a schedule reads all its topics alike, so it cannot take -CU", "leave -CU out")
	}
	return nil
}

// upTo returns the settings that read all messages before a time of a schedule. Ages count back from that time.
func upTo(at time.Time, given *commands.Consumer) *commands.Consumer {
	s := new(*given)
	s.CommitGiven = given.Commits() || given.Group != "" && given.UntilAge > 0 && given.FromAge == 0 && given.From.IsZero()
	s.Quantity, s.Listen = commands.Unlimited, 0
	s.Until, s.UntilAge = at.Add(-given.UntilAge), 0
	if given.FromAge > 0 {
		s.From, s.FromAge = at.Add(-given.FromAge), 0
	}
	if !s.ResetGiven {
		s.Reset = commands.ResetEarliest
	}
	return s
}
