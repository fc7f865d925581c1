package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/logpos"
)

// absenceGrace is how long a broker gets to hear of a partition that has just been created.
const absenceGrace = 250 * time.Millisecond

// GoneError ends a request for partitions that no longer exist.
type GoneError struct {
	Partitions []Partition
	// Topics describes their topics as they are now: missing, or created again with fewer partitions.
	Topics []Topic
	Err    error
}

func (e *GoneError) Error() string { return e.Err.Error() }
func (e *GoneError) Unwrap() error { return e.Err }

// IsGone reports whether err is a GoneError.
func IsGone(err error) bool { return errors.As(err, new(*GoneError)) }

// Absence follows the attempts of one request. A broker answers alike for a partition
// that it has yet to hear of and for one that was deleted, and only the first is worth waiting for.
type Absence struct {
	cluster *Cluster
	since   time.Time // the first answer that a partition is unknown
}

// NewAbsence returns an Absence for one request.
func (c *Cluster) NewAbsence() *Absence { return &Absence{cluster: c} }

// Check returns the error of an attempt that failed for some partitions. If a broker has
// not known them for a while and the metadata lacks some too, that is a GoneError, which ends the retries.
func (a *Absence) Check(ctx context.Context, failed []Partition, err error) error {
	if !wire.Is(err, kafka.UnknownTopicOrPartition) {
		return err
	}
	if a.since.IsZero() {
		a.since = time.Now()
	}
	if time.Since(a.since) < absenceGrace {
		return err
	}
	names := logpos.TopicNames(failed)
	a.cluster.Forget(names...)
	topics, lookupErr := a.cluster.Lookup(ctx, names, false)
	if lookupErr != nil {
		return err
	}
	gone := &GoneError{Err: err}
	gone.Partitions = slices.DeleteFunc(slices.Clone(failed), func(p Partition) bool { return !topics[p.Topic].lacks(p.Index) })
	for _, name := range logpos.TopicNames(gone.Partitions) {
		gone.Topics = append(gone.Topics, topics[name])
	}
	if len(gone.Partitions) == 0 {
		return err
	}
	return wire.Final(gone)
}

// lacks reports whether the topic is known to have no such partition.
func (t Topic) lacks(index int32) bool {
	return t.Missing() || t.Err == nil && int(index) >= len(t.Partitions)
}
