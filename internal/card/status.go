package card

import (
	"time"

	"kafka-adapter/internal/work"
)

// Status is what a Feed adds to the status of its watch.
type Status struct {
	// Note is a remark on a watch that is running.
	Note string
	// Partitioned says that the engine's partitions mean something to users.
	Partitioned bool
	// ErrorTopic is where bad events go, if that is a topic.
	ErrorTopic string
	// Rejects says that bad events are put away in some other place, and that the feed logs each.
	Rejects bool
	// Restart says what the watch does after it has dropped the work in memory.
	Restart string

	CatchUp  *CatchUpStatus
	Folder   *FolderStatus
	Schedule *ScheduleStatus
	// Group is nil unless the input is shared out among the members of a group.
	Group *Group
}

// Group is a watch's consumer group, as it was last described. Nobody changes one.
type Group struct {
	Name   string
	Others []Member
}

// Member is another member of a Group.
type Member struct {
	Name       string
	Partitions []work.Partition
	// Share words the partitions.
	Share string
}

// CatchUpStatus is launcher.CatchUpStatus.
type CatchUpStatus struct {
	Set             string
	Active          string
	Switches        int
	Since           time.Time
	FreshLagSeconds float64
	Backlog         int64
	BacklogPeak     int64
	GainingChecks   int
	NeededChecks    int
}

// FolderStatus is launcher.FolderStatus.
type FolderStatus struct {
	Pattern           string
	Standby           bool
	Done              uint64
	Failed            uint64
	Empty             uint64
	Waiting           int
	WaitingSeconds    float64
	PassedOver        int
	PassedOverReasons string
}

// ScheduleStatus is launcher.ScheduleStatus.
type ScheduleStatus struct {
	Expression string
	Zone       string
	Last       time.Time
	Due        time.Time
	Next       time.Time
}
