package control

import (
	"kafka-adapter/launcher"
)

// hidden stands for a reason, so that a reader still sees that there is one.
const hidden = "the reason is hidden without the token"

// limited returns what a caller without the token may see: states, figures and the names in the
// settings. A reason may quote a message, and a file's name is content too. Each field that holds
// text is named here, so that a new one stays hidden until it is added.
func (r *Report) limited() Report {
	out := Report{Version: r.Version, Host: r.Host, Time: r.Time, Started: r.Started, Limited: true}
	if r.RefusedReload != nil {
		out.RefusedReload = &RefusedReload{Time: r.RefusedReload.Time, Reason: hidden}
	}
	out.Ready = r.Ready
	out.Watches = each(r.Watches, limitedWatch)
	return out
}

func limitedWatch(w launcher.WatchStatus) launcher.WatchStatus {
	out := launcher.WatchStatus{
		Name: w.Name, State: w.State, Reason: hide(w.Reason), Since: w.Since, Ready: w.Ready, Paused: w.Paused, Blocked: w.Blocked,
		Counters: w.Counters, CountersSince: w.CountersSince, RunTimes: w.RunTimes, ErrorTopics: w.ErrorTopics, CatchUp: w.CatchUp,
		Partitions: each(w.Partitions, limitedPartition), Failures: each(w.Failures, limitedFailure), Tables: each(w.Tables, limitedTable),
		Services: w.Services,
	}
	if w.Group != nil {
		out.Group = &launcher.GroupStatus{Others: each(w.Group.Others, limitedMember)}
	}
	out.Schedule = w.Schedule // its text is all from the settings
	if f := w.Folder; f != nil {
		out.Folder = &launcher.FolderStatus{
			Pattern: f.Pattern, Standby: f.Standby, Done: f.Done, Failed: f.Failed, Empty: f.Empty,
			Waiting: f.Waiting, WaitingSeconds: f.WaitingSeconds, PassedOver: f.PassedOver, PassedOverReasons: hide(f.PassedOverReasons),
		}
		for i := range out.Failures {
			out.Failures[i].Topic = "a file"
		}
	}
	return out
}

func limitedPartition(p launcher.PartitionStatus) launcher.PartitionStatus {
	out := launcher.PartitionStatus{
		Topic: p.Topic, Partition: p.Partition, Worker: p.Worker, Position: p.Position, End: p.End, Lag: p.Lag, LagSeconds: p.LagSeconds,
		Running: p.Running,
	}
	if b := p.Blocked; b != nil {
		out.Blocked = &launcher.Blockage{Offset: b.Offset, Reason: hidden, Outage: b.Outage, Since: b.Since}
	}
	return out
}

func limitedMember(m launcher.GroupMember) launcher.GroupMember {
	return launcher.GroupMember{Partitions: m.Partitions}
}

func limitedFailure(f launcher.Failure) launcher.Failure {
	return launcher.Failure{
		Time: f.Time, Topic: f.Topic, Partition: f.Partition, Offset: f.Offset, Attempts: f.Attempts, Code: f.Code, Reason: hidden, Outcome: f.Outcome,
	}
}

func limitedTable(t launcher.TableStatus) launcher.TableStatus {
	return launcher.TableStatus{Name: t.Name, AgeSeconds: t.AgeSeconds, Stale: t.Stale, BadRecords: t.BadRecords, Reason: hide(t.Reason)}
}

func hide(reason string) string {
	if reason == "" {
		return ""
	}
	return hidden
}

func each[T any](items []T, change func(T) T) []T {
	changed := make([]T, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}
