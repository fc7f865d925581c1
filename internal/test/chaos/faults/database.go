package faults

import (
	"context"
	"time"
)

// DatabaseLane is the Lane of the database's faults.
const DatabaseLane = "database"

// Server is a database server, as a victim.
type Server interface {
	// Stop ends it as a crash would.
	Stop()
	Start() error
}

// RunDatabase restarts a database server again and again until ctx ends, and leaves it running.
func (s *Schedule) RunDatabase(ctx context.Context, server Server) error {
	random := s.random(DatabaseLane)
	for sleep(ctx, between(random, 5*time.Second, 12*time.Second)) {
		length := between(random, 500*time.Millisecond, 3*time.Second)
		s.note(Fault{Lane: DatabaseLane, Kind: "restart database"}, DatabaseLane)
		server.Stop()
		sleep(ctx, length)
		if err := server.Start(); err != nil {
			return err
		}
	}
	return nil
}
