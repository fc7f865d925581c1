package service

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/wrap"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/work"
)

// emitter makes the requests of one burst.
type emitter struct {
	*writer
	env    *card.Env
	burst  *card.Burst
	tally  *card.Traffic
	first  card.Traits // of input 1
	input  inputDigest
	reply  record.Value
	misfit error // why the reply has no body
	// itemKeys holds the keys that the rule has given the items of one split, each with a digest of its request.
	itemKeys map[string][sha256.Size]byte
}

func (*emitter) Stream(io.Reader) error {
	return fault.Refuse("only rules can make a service's requests", "")
}

// Reply implements card.Replier.
func (e *emitter) Reply() (record.Value, error) {
	latest, misfit := e.reply, e.misfit
	e.reply, e.misfit = record.Value{}, nil
	return latest, misfit
}

func (e *emitter) Value(v record.Value) error {
	if e.burst.Subject.Item == 0 {
		clear(e.itemKeys)
	}
	if v.IsNil() {
		return nil
	}
	r, err := e.compose(v)
	if err != nil {
		return err
	}
	if err := e.checkOwnKey(r); err != nil {
		return err
	}
	e.tally.Add(len(r.body))
	if !e.env.Live() {
		if err := e.show(r); err != nil {
			return err
		}
	}
	if e.env.Purpose == card.DryRun && r.method != http.MethodGet {
		e.env.WarnOnce(e.out.spec.String() + ": a dry run sends no " + r.method + ", so later outputs see nil as its status and body")
		e.reply = replyValue(record.Value{}, nil, record.Value{})
		return nil
	}
	answer, err := e.client.do(e.burst, r)
	if err != nil {
		return err
	}
	if r.method != http.MethodGet {
		e.client.answers.forget(r.path)
	}
	body, misfit := e.decode(answer)
	e.reply, e.misfit = replyValue(record.NewInt(int64(answer.status)), answer.header, body), misfit
	return nil
}

// checkOwnKey refuses one key for two different items, since the service would drop the second as a repeat.
func (e *emitter) checkOwnKey(r *request) error {
	if e.out.key == nil {
		return nil
	}
	key, digest := r.header.Get(keyHeader), sha256.Sum256(slices.Concat([]byte(r.path+" "), r.body))
	if earlier, seen := e.itemKeys[key]; seen && earlier != digest {
		return fault.Hint(fault.New(fault.BadOutput, "idempotency_key: an earlier item has the same key, so the service would take this one for a repeat"),
			"make the rule use the item, which it sees as %s", e.out.spec.Variable())
	}
	e.itemKeys[key] = digest
	return nil
}

func (e *emitter) compose(v record.Value) (r *request, err error) {
	r = &request{method: e.out.method, header: http.Header{}, wantsText: slices.Contains(textFormats, e.out.spec.Format.Name)}
	r.target, err = e.target()
	if err != nil {
		return nil, fmt.Errorf("path: %w", err)
	}
	for _, rule := range e.out.headers {
		if err := e.addHeaders(r.header, rule); err != nil {
			return nil, fault.Default(fault.BadOutput, fmt.Errorf("headers: %w", err))
		}
	}
	if r.method == http.MethodGet {
		return r, nil
	}
	key, err := e.key()
	if err != nil {
		return nil, fault.Default(fault.BadOutput, fmt.Errorf("idempotency_key: %w", err))
	}
	r.header.Set(keyHeader, key)
	if r.method == http.MethodDelete {
		return r, nil
	}
	if r.header.Get("Content-Type") == "" {
		r.header.Set("Content-Type", e.contentType)
	}
	r.body, err = e.encode(v)
	return r, err
}

func (e *emitter) target() (target, error) {
	if e.out.path == nil {
		return fill([]string{e.out.fixedPath}, nil)
	}
	pieces, err := e.out.path.Eval(&e.burst.State)
	if err != nil {
		return target{}, err
	}
	var literals, holes []string
	for i, piece := range pieces.Items() {
		if i%2 == 0 {
			literals = append(literals, piece.Text())
		} else {
			holes = append(holes, piece.Text())
		}
	}
	return fill(literals, holes)
}

func (e *emitter) addHeaders(to http.Header, h card.HeaderRule) error {
	return h.Each(&e.burst.State, func(name string, v record.Value) error {
		if h.Name == "" {
			if err := checkComputedHeaderName(name); err != nil {
				return err
			}
		}
		return addHeader(to, name, v)
	})
}

// addHeader repeats the header for each item of a list, and leaves it out for nil.
func addHeader(to http.Header, name string, v record.Value) error {
	values := []record.Value{v}
	if v.Kind() == record.List {
		values = v.Items()
	}
	for _, item := range values {
		if item.IsNil() {
			continue
		}
		text, err := headerText(item)
		if err != nil {
			return fmt.Errorf("%s: %w", record.Excerpt(name), err)
		}
		to.Add(name, text)
	}
	return nil
}

func headerText(v record.Value) (string, error) {
	text, err := record.AppendText(nil, v)
	if err != nil {
		return "", fault.Hint(err, "pick a field of it, or wrap it in toJSON")
	}
	return string(text), checkHeaderValue(string(text))
}

func (e *emitter) key() (string, error) {
	if e.out.key == nil {
		return e.defaultKey(), nil
	}
	v, err := e.out.key.Eval(&e.burst.State)
	if err != nil {
		return "", err
	}
	if key, isKey := v.Key(); v.IsNil() || isKey && strings.TrimSpace(key) == "" {
		return "", errors.New("the rule gave no key, so the service could not tell a repeat")
	}
	return headerText(v)
}

// encode returns a new buffer each time, since net/http may read a body after the answer has come.
func (e *emitter) encode(v record.Value) ([]byte, error) {
	spec := e.out.spec
	if _, numbered := spec.Codec.(format.Numbered); !numbered {
		return spec.Codec.Encode(e.burst.Context, []byte{}, v)
	}
	body, err := spec.AppendBody(nil, v, e.burst, e.env)
	if err != nil {
		return nil, err
	}
	return wrap.Message(nil, spec.Codec, body, nil)
}

// show queues a request as a line of JSON, without the login.
func (e *emitter) show(r *request) error {
	var body record.Value
	if r.body != nil {
		body = record.NewText(strings.ToValidUTF8(string(r.body), "\uFFFD"))
	}
	if parsed, err := json.Parse(nil, string(r.body)); err == nil {
		body = parsed
	}
	line, err := json.Append(nil, record.NewObject([]record.Field{
		{Name: "method", Value: record.NewText(r.method)},
		{Name: "path", Value: record.NewText(r.path)},
		{Name: "headers", Value: headersValue(r.header)},
		{Name: "body", Value: body},
	}))
	if err != nil {
		return err
	}
	return e.burst.Unit.Write(e.writer, work.Partition{}, append(line, '\n'))
}
