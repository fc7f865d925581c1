package remote

import (
	"fmt"
	"strings"
	"time"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
	"kafka-adapter/launcher/control"
)

// shownBlockages keeps an outage of a thousand partitions from scrolling the table away.
const shownBlockages = 10

// PrintStatus prints a row for each watch, and below them what needs explaining.
func PrintStatus(con *console.Console, report *control.Report) error {
	var rows [][]string
	var notes string
	for _, watch := range report.Watches {
		rows = append(rows, statusRow(&watch, report.Time))
		for _, note := range statusNotes(&watch) {
			notes += console.Printable(watch.Name+": "+note) + "\n"
		}
	}
	if refused := report.RefusedReload; refused != nil {
		notes += console.Printable("a reload was refused "+wholeSeconds(report.Time.Sub(refused.Time).Seconds())+" ago: "+refused.Reason) + "\n"
	}
	if report.Limited {
		notes += "reasons are hidden without the launcher's token; run this as the launcher's user, or give --token-file\n"
	}
	err := con.Table([]string{"WATCH", "STATE", "FOR", "PARTITIONS", "EVENTS", "FAILURES", "ERROR-TOPIC", "LAG", "BEHIND"}, rows)
	if err != nil || notes == "" {
		return err
	}
	return con.Printf("\n%s", notes)
}

func statusRow(w *launcher.WatchStatus, now time.Time) []string {
	state := string(w.State)
	if w.Paused && w.State != launcher.StatePaused {
		state += ",paused"
	}
	messages, behind := "-", "-"
	if lag := controlapi.LagOf(w); lag != nil {
		messages, behind = fmt.Sprint(lag.Messages), wholeSeconds(lag.Seconds)
	}
	return []string{
		w.Name, state, wholeSeconds(now.Sub(w.Since).Seconds()), fmt.Sprint(len(w.Partitions)),
		fmt.Sprint(w.Counters.Events), fmt.Sprint(w.Counters.Failures), fmt.Sprint(w.Counters.ErrorTopicWrites), messages, behind,
	}
}

// statusNotes names a blocked message as -TP does, so that it can be pasted into get.
func statusNotes(w *launcher.WatchStatus) (notes []string) {
	for _, p := range w.Partitions {
		if p.Blocked != nil && !p.Blocked.Outage {
			notes = append(notes, fmt.Sprintf("blocked at %s: %s", fault.ShortPlace(p.Topic, p.Partition, p.Blocked.Offset), p.Blocked.Reason))
		}
	}
	if more := len(notes) - shownBlockages; more > 0 {
		notes = append(notes[:shownBlockages], fmt.Sprintf("and at %d more, which --json lists", more))
	}
	if w.Reason != "" && (w.State != launcher.StateBlocked || len(notes) == 0) {
		notes = append(notes, w.Reason)
	}
	// An -ETP that has taken nothing is no news.
	if len(w.ErrorTopics) > 0 && w.Counters.ErrorTopicWrites > 0 {
		notes = append(notes, "messages were set aside in "+strings.Join(w.ErrorTopics, ", ")+"; replay lists them")
	}
	if w.Counters.Duplicates > 0 {
		notes = append(notes, suggest.Count(int64(w.Counters.Duplicates), "duplicate")+" passed over")
	}
	if w.Schedule != nil {
		notes = append(notes, scheduleNote(w.Schedule))
	}
	if f := w.Folder; f != nil {
		notes = append(notes, fmt.Sprintf("%s: %s done, %d failed, %d waiting", f.Pattern, suggest.Count(int64(f.Done), "file"), f.Failed, f.Waiting))
		if f.Empty > 0 {
			notes = append(notes, suggest.Count(int64(f.Empty), "file")+" had no record")
		}
		if f.PassedOver > 0 {
			notes = append(notes, suggest.Count(int64(f.PassedOver), "file")+" passed over: "+f.PassedOverReasons)
		}
	}
	if c := w.CatchUp; c != nil {
		notes = append(notes, fmt.Sprintf("catch-up set %s writes to %s, which is %s behind; the backlog is %s",
			c.Set, c.Active, wholeSeconds(c.FreshLagSeconds), suggest.Count(c.Backlog, "message")))
	}
	return notes
}

func wholeSeconds(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

func scheduleNote(s *launcher.ScheduleStatus) string {
	note := "schedule " + s.Expression
	if !s.Last.IsZero() {
		note += ", last " + s.Last.Format(time.RFC3339)
	}
	if !s.Due.IsZero() {
		note += ", at work on " + s.Due.Format(time.RFC3339)
	}
	return note + ", next " + s.Next.Format(time.RFC3339)
}
