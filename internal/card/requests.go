package card

import (
	"maps"
	"slices"
	"sync"

	"kafka-adapter/internal/format/record"
)

// Subject says what a burst is building just now. But for Run, it is the same whenever that input is mapped again.
type Subject struct {
	// Run changes each time that the Burst runs.
	Run uint64
	// Record is set if input 1 gives a file's record or a row, and no message.
	Record record.Value
	// Delivery is that of the Content that the record is in.
	Delivery string
	// Part tells the records of one message apart, and Item those of an output with split.
	Part int64
	Item int
}

// Replier is an Emitter whose server answers during the burst.
type Replier interface {
	// Reply returns the answer to the latest Value, which later outputs see in place of that value.
	// The error says why its body could not be read, which matters only if one of them reads it.
	Reply() (record.Value, error)
}

// TemplateCompiler is an output with a rule that must tell its author's text from computed values.
type TemplateCompiler interface {
	// CompileTemplate is called as Compiler.Compile is. Its rules are compiled with rules.Scope.Template.
	CompileTemplate(compile CompileFunc)
}

// Response is what a service answers to some requests in a Test. An empty Method or Path fits any.
type Response struct {
	Service, Method, Path string
	Status                int
	Headers               map[string]string
	Body                  []byte
}

// ServiceStatus counts the requests to one service by their outcome.
type ServiceStatus struct {
	Name      string
	Done      uint64
	Throttled uint64
	Failed    uint64
	Bad       uint64
	Refused   uint64
	Cached    uint64
}

// Requests holds the counts of a watch's services, in its Kept. It is safe for concurrent use.
type Requests struct {
	mu     sync.Mutex
	byName map[string]*ServiceStatus
}

// Update changes the counts of one service, which is listed from then on.
func (r *Requests) Update(service string, change func(*ServiceStatus)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName == nil {
		r.byName = map[string]*ServiceStatus{}
	}
	if r.byName[service] == nil {
		r.byName[service] = &ServiceStatus{Name: service}
	}
	change(r.byName[service])
}

// Services returns the counts in the order of their names.
func (r *Requests) Services() (services []ServiceStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.byName)) {
		services = append(services, *r.byName[name])
	}
	return services
}
