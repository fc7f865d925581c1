package kafka

import (
	"cmp"
	"errors"
	"sync"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/kafka/get"
	"kafka-adapter/internal/card/kafka/owner"
	"kafka-adapter/internal/card/kafka/write"
)

// session is what the Kafka cards of one open map share.
type session struct {
	pool *write.Pool
	// member, if a watch shares its partitions with a group, follows each -TID. The
	// group's generation fences a stale member, so each can have an id of its own.
	member   string
	feedback *feedback // may be nil
	// owner is nil unless only one process may work on the map. Its name then replaces each -TID.
	owner *owner.Owner
	// ownersOutput has that -TID, if no output of the map has it on the owner's cluster.
	ownersOutput *OutputCard

	mu      sync.Mutex
	targets map[*OutputCard]*write.Target
	// cursors are the readers of the GET calls that commit. Each goes on from
	// call to call, where any other GET starts afresh.
	cursors get.Readers
	// taken counts, by topic, the messages that those calls have had in a test.
	taken map[string]int
}

func sessionOf(env *card.Env) *session {
	return card.Shared(env, func() *session {
		s := &session{targets: map[*OutputCard]*write.Target{}, taken: map[string]int{}, feedback: feedbackIn(env.Deck)}
		if env.Offline() {
			s.pool = write.NewOfflinePool()
		} else {
			s.pool = write.NewPool(env.Log)
		}
		s.declareTopics(env.Deck)
		return s
	})
}

// Pool returns the connections of an open map.
func Pool(env *card.Env) *write.Pool { return sessionOf(env).pool }

// declareTopics keeps the map's topic patterns off the topics that it is known to write to.
func (s *session) declareTopics(d *card.Deck) {
	for _, in := range card.Own[*InputCard](d) {
		if in.spec.Number == 1 {
			s.pool.DeclareInput(in.settings)
		}
	}
	for _, out := range card.Own[*OutputCard](d) {
		s.pool.DeclareOutput(out.settings.Connection, out.namedTopics()...)
	}
	for _, c := range card.Own[*putCall](d) {
		if c.isNamed() {
			s.pool.DeclareOutput(c.literalConnection(c.settings.Connection), c.settings.Topics...)
		}
	}
}

// Note implements card.Noter.
func (s *session) Note() string { return cmp.Or(s.pool.Throttled(), s.pool.Silent()) }

// Close leaves the groups that the GET calls and the owner joined, and ends the connections.
func (s *session) Close() error {
	err := s.cursors.Close()
	if s.owner != nil {
		s.owner.Leave()
	}
	return errors.Join(err, s.pool.Close())
}

// forReading returns settings that neither join nor commit, unless the map is live.
func forReading(env *card.Env, settings *commands.Consumer) *commands.Consumer {
	if env.Live() {
		return settings
	}
	settings = new(*settings)
	settings.Commit = commands.CommitNever
	if env.Purpose == card.Trial {
		settings.Listen = 0 // waiting for new messages would look like a stall
	}
	return settings
}
