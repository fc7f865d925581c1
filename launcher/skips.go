package launcher

import (
	"errors"
	"slices"
	"sync"
	"time"
)

const keptSkips = 100

// skips remembers a watch's latest skips, so that whoever comes second is told what became of the message.
type skips struct {
	mu       sync.Mutex
	requests []*skipRequest
}

type skipRequest struct {
	place     string
	topic     string // empty for a discard
	time      time.Time
	committed bool
}

func (r *skipRequest) String() string {
	deed := "discarded"
	if r.topic != "" {
		deed = "skipped to " + r.topic
	}
	if r.committed {
		return "it was " + deed + " " + time.Since(r.time).Round(time.Second).String() + " ago, at an earlier request"
	}
	return "it is being " + deed + " at an earlier request"
}

// begin refuses a request while another for the same message is under way.
func (s *skips) begin(place, topic string) (*skipRequest, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier := s.latest(place); earlier != nil && !earlier.committed {
		return nil, errors.New(earlier.String())
	}
	request := &skipRequest{place: place, topic: topic, time: time.Now()}
	s.requests = slices.Insert(s.requests[:min(len(s.requests), keptSkips-1)], 0, request)
	return request, nil
}

// end forgets a request that is not known to have skipped its message.
func (s *skips) end(request *skipRequest, skipped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request.committed = skipped
	if !skipped {
		s.requests = slices.DeleteFunc(s.requests, func(r *skipRequest) bool { return r == request })
	}
}

// fate says what a skip has done with a message, if anything.
func (s *skips) fate(place string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if request := s.latest(place); request != nil {
		return request.String()
	}
	return ""
}

func (s *skips) latest(place string) *skipRequest {
	if i := slices.IndexFunc(s.requests, func(r *skipRequest) bool { return r.place == place }); i >= 0 {
		return s.requests[i]
	}
	return nil
}
