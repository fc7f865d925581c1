package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/gz"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
	"kafka-adapter/internal/work"
)

// call is GET("FILE", path) or PUT("FILE", path, data).
type call struct {
	spec *card.CallSpec
	*pathTemplate
}

func parseCall(spec *card.CallSpec) (card.Card, error) {
	template, err := parsePath(spec)
	if err != nil {
		return nil, err
	}
	return &call{spec: spec, pathTemplate: template}, nil
}

func (c *call) Traits() card.Traits {
	if !c.spec.Put {
		return card.Traits{Waits: true, Local: true}
	}
	// A computed name that this sample misses is checked when a message gives it.
	return card.Traits{Writes: []string{c.sample()}}
}

// MayWrite implements card.Addressee.
func (c *call) MayWrite(name string) bool {
	return c.spec.Put && (c.spec.Computed() || safefile.Same(c.pattern(), c.spec.InDir(name)))
}

// Review refuses two ways of writing one file. In a commit, replacing it would drop what the other has appended.
// It also refuses to GET a file that the map writes.
func (c *call) Review(d *card.Deck) error {
	if !c.spec.Put {
		if c.readsOwnOutput(d) {
			return fmt.Errorf("%s: %w", c.spec.Path, card.Feedback(fault.Usage, c.pattern()))
		}
		return nil
	}
	path := c.pattern()
	for _, other := range card.Own[*call](d) {
		if other.spec.Put && other.appends != c.appends && safefile.Same(other.pattern(), path) {
			return fmt.Errorf("%s: %w", c.spec.Path, fault.Refuse("one PUT replaces "+path+" and another appends to it", "give both -APPEND, or join their data in one PUT"))
		}
	}
	for _, out := range card.Own[*output](d) {
		if safefile.Same(out.path, path) {
			return out.spec.Blame(fault.Refuse("a PUT writes "+path+" too", "give each a file of its own"))
		}
	}
	return nil
}

func (*call) Check(context.Context, *card.Env) error { return nil }

// Guard implements card.Guard.
func (c *call) Guard(env *card.Env) error {
	replaces := c.spec.Put && !c.spec.Computed() && !c.appends && !c.overwrites
	if guardOf(env).active && replaces && holdsOther(c.pattern(), nil) {
		return putRefusal(c.pattern())
	}
	return nil
}

// Caller implements card.Callable. A file that is known before any message is read gets a note.
func (c *call) Caller(_ context.Context, env *card.Env) (card.Caller, error) {
	opened := &caller{call: c, env: env, guard: guardOf(env), notes: notesOf(env)}
	if c.spec.Computed() {
		opened.avoided = c.opposite(env.Deck)
	}
	if c.spec.Put && c.appends && !c.spec.Computed() {
		opened.noted = noteAppended(env, c, c.pattern(), nil)
	}
	return opened, nil
}

type caller struct {
	*call
	keeper
	env   *card.Env
	guard *overwriteGuard
	notes *notes
	// avoided holds the files that a computed path must not lead to.
	avoided pathSet
}

func (c *caller) For(b *card.Burst, tally *card.Traffic) card.Invoke {
	return func(holes []string, data []byte) ([]byte, error) {
		path, err := c.fill(holes)
		switch {
		case err != nil:
			return nil, err
		case c.avoided.has(path):
			b.Spoiled = c.feedback(path) // VALID must not hide it
			return nil, b.Spoiled
		case !c.spec.Put:
			return c.get(path)
		}
		route, err := c.route(b, path, data)
		if err != nil {
			return nil, err
		}
		tally.Add(len(data))
		return nil, b.Unit.Write(route, b.Origin, data)
	}
}

func (c *caller) get(path string) ([]byte, error) {
	data, err := readFile(path)
	// If the folder is there, the message has chosen a name that is no file.
	if err != nil && c.spec.Computed() && isFolder(c.folder) && (errors.Is(err, fs.ErrNotExist) || isFolder(path)) {
		return nil, fault.New(fault.BadInput, "%w", err)
	}
	return data, fault.Default(fault.SourceDown, err)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var whole header.Message
	switch err := header.NewReader(file, header.Options{}).Read(&whole); {
	case errors.Is(err, io.EOF):
		return []byte{}, nil
	case fault.KindOf(err) == fault.BadInput:
		return nil, fault.New(fault.BadInput, "%s is larger than the limit of 128 MiB", path)
	default:
		return whole.Value, err
	}
}

// route returns where a PUT's data goes.
func (c *caller) route(b *card.Burst, path string, data []byte) (work.Route, error) {
	if err := c.env.Deck.RefuseTaken(path); err != nil {
		return nil, fault.New(fault.BadOutput, "%w", err)
	}
	if err := gz.CheckPacked(path, data); err != nil {
		return nil, fault.Hint(err, "take .gz off the name, or write the file with an output card, which compresses it")
	}
	// At commit a bad name would look like an outage, and hold up a watch for good.
	if err := checkWritable(path); err != nil && c.spec.Computed() && isFolder(c.folder) {
		return nil, fault.New(fault.BadOutput, "%w", err)
	} else if err != nil {
		return nil, err
	}
	if c.noted != nil {
		return c.noted, nil
	}
	if c.appends {
		key := safefile.Resolve(path)
		if noted := c.notes.find(key); noted != nil {
			return noted, nil
		}
		return appendRoute{name: path, to: appended(key)}, nil
	}
	if err := c.guard.checkPut(c.pathTemplate, path, data); err != nil {
		return nil, err
	}
	b.NewFiles++
	return New(path, Options{}), nil
}

// appendRoute leads to a file that a message has named. It is a plain value, so that all
// pending writes to one file share a Tx, and nothing is kept for any number of files.
type appendRoute struct {
	name string
	to   appended
}

func (r appendRoute) Output() work.Output { return r.to }
func (r appendRoute) Name() string        { return r.name }
func (appendRoute) Appends() bool         { return true }

// appended is the work.Output that appends to a resolved path.
type appended string

func (a appended) Key() string { return string(a) }

func (a appended) Begin(ctx context.Context, b *work.Batch) (work.Tx, error) {
	return newFile(string(a), string(a), Options{Append: true}).Begin(ctx, b)
}
