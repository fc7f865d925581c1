package sqldb

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"kafka-adapter/internal/fault"
)

// frozenServer takes connections, and answers nothing on them.
type frozenServer struct{ Dialect }

func (frozenServer) Syntax() Syntax                              { return Syntax{} }
func (frozenServer) Address() string                             { return "frozen" }
func (frozenServer) Connect(context.Context, bool) (Conn, error) { return frozenConn{}, nil }

type frozenConn struct{ Conn }

func (frozenConn) Reusable() bool { return true }
func (frozenConn) Close()         {}

func (frozenConn) Begin(ctx context.Context, _ TxOptions) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAFrozenServerIsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := New(frozenServer{}, time.UTC, false)
		db.release(frozenConn{})
		for _, connection := range []string{"an idle", "a new"} {
			if _, err := db.Begin(t.Context(), TxOptions{}); fault.Classify(err) != fault.Wait {
				t.Errorf("%s connection gave %v", connection, err)
			}
		}
	})
}
