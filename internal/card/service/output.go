package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/text"
	"kafka-adapter/internal/mapping/rules"
	"kafka-adapter/internal/work"
)

// Methods are those that an output may have.
var Methods = []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodGet}

// plainPath is a path without quotes. It could never be a rule, so it stands for itself.
var plainPath = regexp.MustCompile(`^/([^/\s"'{}+][^\s"'{}+]*)?$`)

// output is a card that sends each result of its rule to a service.
type output struct {
	spec *card.Spec
	user
	method string

	path      *rules.Rule // nil for fixedPath
	fixedPath string
	key       *rules.Rule // may be nil
	headers   []card.HeaderRule
}

func parseOutput(spec *card.Spec, s *service) *output {
	f := spec.Fields
	card.Refuse(f, "belongs to an output on Kafka", "key", "topic", "timestamp", "tombstone")
	out := &output{user: user{s}, spec: spec, method: cmp.Or(strings.ToUpper(f.Get("method").Text()), http.MethodPost)}
	if !slices.Contains(Methods, out.method) {
		f.Get("method").Fail("method must be one of %s", strings.Join(Methods, ", "))
	}
	if out.method == http.MethodGet {
		card.Refuse(f, "has no use in a GET, which changes nothing", "idempotency_key")
	}
	return out
}

var mediaTypes = map[string]string{
	"json": "application/json", "xml": "application/xml", "csv": "text/csv", "text": "text/plain",
	"x12": "application/edi-x12", "edifact": "application/edifact",
}

// contentType names the charset of text, which many servers would otherwise read as ISO-8859-1.
func contentType(spec *card.Spec) string {
	mediaType, known := mediaTypes[spec.Format.Name]
	if !known {
		return "application/octet-stream"
	}
	encoding, _ := text.Named(spec.Fields.Get("encoding").Text()) // the format reports a wrong name
	switch {
	case encoding.Converts():
		return mediaType + "; charset=" + encoding.Name
	case strings.HasPrefix(mediaType, "text/"):
		return mediaType + "; charset=utf-8"
	}
	return mediaType
}

// Traits implements card.Card.
func (out *output) Traits() card.Traits {
	return card.Traits{Location: out.service.String(), Asks: true, Requests: true}
}

// Compile implements card.Compiler.
func (out *output) Compile(compile card.CompileFunc) {
	headers := out.spec.Fields.Get("headers")
	out.key = compile(out.spec.Fields.Get("idempotency_key"))
	out.headers = card.CompileHeaders(headers, compile)
	for _, h := range out.headers {
		if h.Name != "" {
			headers.Check(checkHeaderName(h.Name))
		}
	}
}

// CompileTemplate implements card.TemplateCompiler.
func (out *output) CompileTemplate(compile card.CompileFunc) {
	path := out.spec.Fields.Get("path")
	if !plainPath.MatchString(path.Text()) {
		out.path = compile(path)
		return
	}
	out.fixedPath = path.Text()
	path.Check(checkLiteral(out.fixedPath))
}

// Review implements card.Reviewer. A number is final only once its burst has committed, and the request goes before that.
func (out *output) Review(d *card.Deck) error {
	if d.Counts && out.method != http.MethodGet {
		return out.spec.Blame(fault.Refuse("a map that takes numbers cannot send to a service, which after a failure could get one number for two messages",
			"write the numbered messages to a topic, and deliver that with a second map"))
	}
	return nil
}

// Writer implements card.Writable.
func (out *output) Writer(_ context.Context, env *card.Env) (card.Writer, error) {
	opened, err := out.service.open(env)
	if err != nil {
		return nil, err
	}
	return &writer{out: out, client: opened, contentType: contentType(out.spec)}, nil
}

// writer is an open output card. It is a route only for the requests that a dry run and a test show, which never commit.
type writer struct {
	out         *output
	client      *client
	contentType string
}

func (w *writer) Route() work.Route { return w }
func (*writer) Output() work.Output { return nil }

// Name and Appends implement card.Shown.
func (w *writer) Name() string { return w.out.service.String() }
func (*writer) Appends() bool  { return true }

func (w *writer) For(b *card.Burst, tally *card.Traffic) card.Emitter {
	env := w.client.env
	return &emitter{writer: w, env: env, burst: b, tally: tally, first: env.Deck.First(), itemKeys: map[string][sha256.Size]byte{}}
}
