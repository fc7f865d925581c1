package card

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafka-adapter/internal/engine"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// ErrStandby is what Feed.Open and Feed.Next wrap while another process has the input.
var ErrStandby = errors.New("standing by")

// Standby marks err as meaning that.
func Standby(err error) error { return fmt.Errorf("%w: %w", ErrStandby, err) }

// ErrNoCatchUp refuses the settings of catch-up for an input that has none.
var ErrNoCatchUp = fault.Refuse("catch-up is set, but the input has no -CU", "add -CU NAME and a second topic, here and on the producers")

// ErrTwoStores refuses a watch that has both Offsets and an OffsetFile.
var ErrTwoStores = fault.Refuse("both an offset store and an offset file are given", "keep one")

// Trigger is an input that a watch can wait on.
type Trigger interface {
	// Feed opens nothing.
	Feed(w *Watch) Feed
}

// Watch is the settings of a watch that concern its trigger.
type Watch struct {
	Name string
	Deck *Deck
	// Offsets and OffsetFile keep the progress somewhere other than its usual place.
	Offsets    logpos.Store
	OffsetFile string
	ByKey      bool
	CatchUp    CatchUp
	// Kept outlasts reloads, and is the Kept of each Env.
	Kept *Store
	// Common is shared by all watches of the launcher, and closed when that ends.
	Common *Store
}

// HasOwnStore reports whether the watch keeps its progress somewhere other than the usual place.
func (w *Watch) HasOwnStore() bool { return w.Offsets != nil || w.OffsetFile != "" }

// SharesOffsetFile reports whether another feed, of any kind that embeds its Watch, has this watch's offset file.
func (w *Watch) SharesOffsetFile(other Feed) bool {
	theirs, ok := other.(interface{ hasOffsetFile(path string) bool })
	return ok && w.OffsetFile != "" && theirs.hasOffsetFile(w.OffsetFile)
}

func (w *Watch) hasOffsetFile(path string) bool {
	return w.OffsetFile != "" && safefile.Same(w.OffsetFile, path)
}

// CatchUp is launcher.CatchUp.
type CatchUp struct {
	Lag      time.Duration
	Checks   int
	Interval time.Duration
}

// Feed is one watch's use of its trigger. The watch calls Open, opens its outputs, calls Next
// for one Turn after another, and calls Close. It may then begin again. Status may be called at any time.
type Feed interface {
	// Check refuses settings that the trigger cannot serve.
	Check() error
	// Rival refuses another watch's feed, if only one of the two could ever work. Both names the two watches.
	Rival(other Feed, both string) error
	// Try finds what would keep Open from working once the running feeds have closed. It changes nothing.
	Try(running []Feed) error

	// Open takes hold of the input. Close follows even if it fails, and it may be called again before that.
	Open(ctx context.Context, env *Env) error
	// Next waits until this process owns some input, and settles what a predecessor left. The outputs are connected.
	Next(ctx context.Context, resumers []work.Resumer) (*Turn, error)
	// Fenced follows fault.ErrFenced. It returns how long to wait before beginning again, or else why the watch must end.
	Fenced(ctx context.Context, cause error) (time.Duration, error)
	Close() error

	// Status returns what to show. It must not block.
	Status() Status
	// Describe puts a message's place before the reason why it failed, unless that names it.
	Describe(p work.Partition, offset int64, reason string) string
	// Explain gives err the fix that suits this input.
	Explain(err error) error
}

// Leaver is a Feed that may still store progress when the watch ends.
type Leaver interface {
	// Leave stores it. It is called before the outputs close, so that a Resumer hears of it, and Close follows after them.
	Leave() error
}

// Idler is a Feed whose events are no arrivals, so that its engine cannot tell for how long nothing has come.
type Idler interface {
	// IdleFor returns 0 while there is work.
	IdleFor() time.Duration
}

// Turn is one spell of ownership, which one engine works through.
type Turn struct {
	Source work.Source
	// Errors takes bad events, and Always says that it never declines one. If it is nil they block.
	Errors engine.SetAsider
	Always bool
	// Tenure, unless it is nil, ends the turn when it ends. Running events still finish, and try to commit.
	Tenure context.Context
	// Attend is called before the engine runs. What it returns is called when the engine has ended.
	Attend func(context.Context, *engine.Engine) (stop func())
	// Close, unless it is nil, is called once no event is running.
	Close func()
}

// Skipper is a Feed whose blocked events can be shown and skipped.
type Skipper interface {
	// SkipTo returns what saves skipped events in a topic.
	SkipTo(topic string) (engine.SetAsider, error)
}
