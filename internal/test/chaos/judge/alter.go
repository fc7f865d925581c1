package judge

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// Size returns how many partitions a topic has been given.
func (j *Judge) Size(topic string) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return max(firstSize, j.sizes[topic])
}

// Grow brings a topic to a number of partitions.
func (j *Judge) Grow(ctx context.Context, topic string, size int) error {
	grown, err := j.admin.UpdatePartitions(ctx, size, topic)
	// INVALID_PARTITIONS says that an earlier try got through. Settled checks the number.
	if err := errors.Join(err, grown.Error()); err != nil && !errors.Is(err, kerr.InvalidPartitions) {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sizes[topic] = size
	return nil
}

// SetQuota limits what a client id may write to each broker, and read from it.
func (j *Judge) SetQuota(ctx context.Context, clientID string, bytesPerSecond float64) error {
	// Kafka takes only whole byte rates above zero.
	return j.alterQuota(ctx, clientID, kadm.AlterClientQuotaOp{Value: float64(max(1, int64(bytesPerSecond)))})
}

// LiftQuota undoes SetQuota.
func (j *Judge) LiftQuota(ctx context.Context, clientID string) error {
	return j.alterQuota(ctx, clientID, kadm.AlterClientQuotaOp{Remove: true})
}

func (j *Judge) alterQuota(ctx context.Context, clientID string, op kadm.AlterClientQuotaOp) error {
	entry := kadm.AlterClientQuotaEntry{Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &clientID}}}
	for _, key := range []string{"producer_byte_rate", "consumer_byte_rate"} {
		op.Key = key
		entry.Ops = append(entry.Ops, op)
	}
	altered, err := j.admin.AlterClientQuotas(ctx, []kadm.AlterClientQuotaEntry{entry})
	for _, result := range altered {
		err = errors.Join(err, result.Err)
	}
	return err
}
