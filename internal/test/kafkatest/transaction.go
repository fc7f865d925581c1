package kafkatest

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Transaction is an open transaction of kgo's, with a transactional id of its own.
type Transaction struct {
	broker *Broker
	client *kgo.Client
}

// Begin writes records in a new transaction, and leaves it open.
func (b *Broker) Begin(t testing.TB, records ...*kgo.Record) *Transaction {
	t.Helper()
	client := b.Client(t, kgo.TransactionalID(b.Name(t)), kgo.TransactionTimeout(lifetime))
	must(t, client.BeginTransaction())
	must(t, client.ProduceSync(Context(t), records...).FirstErr())
	return &Transaction{broker: b, client: client}
}

// Commit commits the transaction, and waits for its markers.
func (x *Transaction) Commit(t testing.TB) {
	t.Helper()
	x.end(t, kgo.TryCommit)
}

// Abort aborts the transaction, and waits for its markers.
func (x *Transaction) Abort(t testing.TB) {
	t.Helper()
	x.end(t, kgo.TryAbort)
}

func (x *Transaction) end(t testing.TB, how kgo.TransactionEndTry) {
	t.Helper()
	must(t, x.client.EndTransaction(Context(t), how))
	x.broker.Settle(t)
}
