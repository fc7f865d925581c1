package launcher

import (
	"slices"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/work"
)

// State is what a watch is doing.
type State string

// The states. Where several apply, a watch has the one listed first.
const (
	StateStopped  State = "stopped"  // ended, on request or for the reason given
	StateStopping State = "stopping" // finishing its running events
	StateOutage   State = "outage"   // waiting for a broker, a target or a disk
	StateStarting State = "starting" // not yet given its partitions
	StatePaused   State = "paused"
	StateBlocked  State = "blocked" // a partition cannot get past a message; the others go on
	StateRunning  State = "running"
)

// Status is a launcher's condition at one moment.
type Status struct {
	// Ready is true when every watch is.
	Ready   bool          `json:"ready"`
	Watches []WatchStatus `json:"watches"`
}

// WatchStatus is one watch's condition.
type WatchStatus struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Reason says why the watch is blocked, has an outage or has stopped.
	// For one that is running, it names a topic or partition that does not exist yet,
	// or starts with "throttled" while a quota slows it, or with "standing by" while another process has its folder.
	// It may also name a message whose try has run for over 30 s, a broker that is over 3 s late with an answer, or a look-up table that is stale or has a bad record.
	Reason string `json:"reason,omitempty"`
	// Since is when the state began. A pause does not interrupt a block.
	Since time.Time `json:"since"`
	// Ready is true when the watch is running, paused or blocked, even with no partitions.
	Ready bool `json:"ready"`
	// Blocked counts the partitions or folders that cannot get past a message or a file, also during a pause.
	Blocked int `json:"blocked,omitempty"`
	// Paused is true from Pause to Resume, whatever the state.
	Paused bool `json:"paused"`

	Counters Counters `json:"counters"`
	// CountersSince is when the launcher was made, or a reload added the watch.
	CountersSince time.Time `json:"counters_since"`
	RunTimes      Histogram `json:"run_times"`
	// Partitions lists those that this launcher has just now, in order.
	Partitions []PartitionStatus `json:"partitions"`
	// Group is nil unless the watch is a member of a consumer group.
	Group *GroupStatus `json:"group,omitempty"`
	// Failures holds 20 of the latest, newest first. A message's earlier failures make room before another's last one.
	Failures []Failure `json:"failures"`
	// ErrorTopics lists the -ETP, and then the topics that this launcher has skipped messages to.
	ErrorTopics []string `json:"error_topics,omitempty"`
	// CatchUp is nil without -CU.
	CatchUp *CatchUpStatus `json:"catch_up,omitempty"`
	// Tables lists the look-up tables that have refresh or follow.
	Tables []TableStatus `json:"tables,omitempty"`
	// Services lists the HTTP services that the map calls.
	Services []ServiceStatus `json:"services,omitempty"`
	// Folder is nil unless the input is a folder, which has no Partitions.
	Folder *FolderStatus `json:"folder,omitempty"`
	// Schedule is nil unless the watch has one. Its one partition then has times as offsets, in milliseconds since 1970.
	Schedule *ScheduleStatus `json:"schedule,omitempty"`
}

// Counters only grow, through reloads too.
type Counters struct {
	// Events counts those committed, with those that went to the error topic.
	Events uint64 `json:"events"`
	// Messages counts the messages in them, which is more under -LMM.
	Messages uint64 `json:"messages"`
	// Failures counts failed runs and refused outputs.
	Failures         uint64 `json:"failures"`
	Retries          uint64 `json:"retries"`
	ErrorTopicWrites uint64 `json:"error_topic_writes"`
	Rebalances       uint64 `json:"rebalances"`
	// Duplicates counts the messages and records that unique has passed over.
	Duplicates uint64 `json:"duplicates"`
}

// Histogram tells how long the map's runs took, failed ones included.
type Histogram struct {
	Count      uint64   `json:"count"`
	SumSeconds float64  `json:"sum_seconds"`
	Buckets    []Bucket `json:"buckets"`
}

// Bucket counts all the runs that took at most so long.
type Bucket struct {
	UpToSeconds float64 `json:"up_to_seconds"`
	Count       uint64  `json:"count"`
}

// PartitionStatus is how far a watch has come in one partition.
type PartitionStatus struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Worker counts from 0 under ByPartition, and is -1 under the other orders.
	Worker int `json:"worker"`
	// Position is the committed offset: that of the next message to process.
	Position int64 `json:"position"`
	End      int64 `json:"end"`
	Lag      int64 `json:"lag"`
	// LagSeconds is the age, by its timestamp, of the oldest message that is not processed.
	LagSeconds float64 `json:"lag_seconds"`
	// Blocked is nil while the partition moves.
	Blocked *Blockage `json:"blocked,omitempty"`
	// Running is nil unless the map has been at one message for 5 s or more.
	Running *Try `json:"running,omitempty"`
}

// Try is a run of the map that has not ended.
type Try struct {
	Offset int64     `json:"offset"`
	Since  time.Time `json:"since"`
}

// Blockage is a message that a partition cannot get past.
type Blockage struct {
	Offset int64  `json:"offset"`
	Reason string `json:"reason"`
	// Outage is true if it is not the message's fault.
	Outage bool      `json:"outage"`
	Since  time.Time `json:"since"`
}

// Failure is one failed run of the map, or one output that was refused.
type Failure struct {
	Time      time.Time `json:"time"`
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	Attempts  int       `json:"attempts"`
	// Code is the exit code that the failure would give a single run.
	Code   int    `json:"code"`
	Reason string `json:"reason"`
	// Outcome is what followed: retry, split, error-topic, discarded, blocked or outage.
	// For a file, whose name is the Topic, rejected takes the place of error-topic.
	Outcome string `json:"outcome"`
}

// Status describes every watch. It asks no broker, so it is quick during an outage too.
func (l *Launcher) Status() Status {
	status := Status{Ready: true}
	for _, r := range l.current() {
		watch := r.status()
		l.mu.Lock()
		record := l.records[watch.Name]
		l.mu.Unlock()
		watch.CountersSince, watch.ErrorTopics = record.added, errorTopics(r.feed.Status().ErrorTopic, record.skippedTo)
		status.Ready = status.Ready && watch.Ready
		status.Watches = append(status.Watches, watch)
	}
	return status
}

func (r *runner) status() WatchStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	state, reason := r.logChanges()
	status := WatchStatus{
		Name: r.watch.Name, State: state, Reason: reason, Since: r.logged.since, Paused: r.paused,
		Ready:      slices.Contains([]State{StateRunning, StatePaused, StateBlocked}, state),
		Partitions: []PartitionStatus{}, Failures: []Failure{},
	}
	if r.engine != nil {
		status.Partitions = partitionStatuses(r.engine)
		status.Blocked = len(blocks(r.engine.Troubles()))
	}
	for _, p := range status.Partitions {
		if state == StateBlocked && p.Blocked != nil && p.Blocked.Since.Before(status.Since) {
			status.Since = p.Blocked.Since
		}
	}
	status.Tables = r.tableStatuses()
	status.Services = r.serviceStatuses()
	// The counters are read after the positions, so that they include every message that the positions cover.
	times, failures := r.tally.Details()
	status.Counters, status.RunTimes = Counters(r.tally.Counts()), histogram(times)
	for _, failure := range failures {
		status.Failures = append(status.Failures, Failure(failure))
	}
	status.adopt(r.feed.Status())
	return status
}

// adopt adds what the watch's feed reports to the status. It hides partitions and renames the error topic's outcome for
// a feed that has neither.
func (s *WatchStatus) adopt(shown card.Status) {
	s.CatchUp, s.Folder = (*CatchUpStatus)(shown.CatchUp), (*FolderStatus)(shown.Folder)
	s.Group = groupStatus(shown.Group)
	s.adoptSchedule(shown.Schedule)
	if !shown.Partitioned {
		s.Partitions = []PartitionStatus{}
	}
	if !shown.Rejects {
		return
	}
	s.Counters.ErrorTopicWrites = 0
	for i := range s.Failures {
		if failure := &s.Failures[i]; failure.Outcome == engine.SetAside {
			failure.Outcome = "rejected"
		}
	}
}

func histogram(times engine.RunTimes) Histogram {
	h := Histogram{SumSeconds: times.Sum.Seconds()}
	for i, count := range times.Counts {
		h.Count += count
		if i < len(engine.RunTimeBounds) {
			h.Buckets = append(h.Buckets, Bucket{UpToSeconds: engine.RunTimeBounds[i].Seconds(), Count: h.Count})
		}
	}
	return h
}

func partitionStatuses(en *engine.Engine) []PartitionStatus {
	blockages := map[work.Partition]*Blockage{}
	for _, t := range en.Troubles() {
		blockages[t.Partition] = &Blockage{Offset: t.Offset, Reason: t.Reason, Outage: t.Outage, Since: t.Since}
	}
	progress, slow := en.Progress(), en.Slow()
	statuses := make([]PartitionStatus, 0, len(progress))
	for _, p := range progress {
		status := PartitionStatus{
			Topic: p.Partition.Topic, Partition: p.Partition.Index, Worker: p.Worker,
			Position: p.Committed, End: p.End, Lag: p.End - p.Committed, LagSeconds: p.Age().Seconds(), Blocked: blockages[p.Partition],
		}
		if try, ok := slow[p.Partition]; ok {
			status.Running = (*Try)(&try)
		}
		statuses = append(statuses, status)
	}
	return statuses
}
