package service

import (
	"bytes"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/plain"
	"kafka-adapter/internal/format/record"
)

// textFormats are those whose replies are read in the charset that they name. The others go by bytes, or name their own.
var textFormats = []string{"json", "xml", "csv", "text"}

// decode reads a body in the card's format. JSON is read as such on a card of another structure, since CSV would take it for a header.
func (e *emitter) decode(answer *reply) (v record.Value, err error) {
	spec := e.out.spec
	switch {
	case len(answer.body) == 0:
		return v, nil
	case answer.unreadable != nil:
		return v, fault.New(fault.BadOutput, "%s has taken the request, but its reply cannot be read: %w", e.client.service, answer.unreadable)
	case answer.isJSON() && !slices.Contains([]*format.Format{json.Format, plain.Text, plain.Bytes}, spec.Format):
		v, err = json.Parse(&e.burst.State.Arena, string(answer.body))
	case answer.isUTF8: // a byte order mark comes before the card's encoding
		v, err = format.Decode(e.burst.Context, spec.Codec, &e.burst.State.Arena, append([]byte(textfile.UTF8Mark), answer.body...))
	default:
		v, err = format.Decode(e.burst.Context, spec.Codec, &e.burst.State.Arena, answer.body)
	}
	if err != nil {
		err = fault.New(fault.BadOutput, "%s has taken the request, but its reply cannot be read as %s: %w", e.client.service, spec.Format.Name, err)
		return record.Value{}, fault.Hint(err, "use only %s.status and %[1]s.headers, or give the card format: text", spec.Variable())
	}
	return v, nil
}

func replyValue(status record.Value, header http.Header, body record.Value) record.Value {
	return record.NewObject([]record.Field{
		{Name: "status", Value: status}, {Name: "headers", Value: headersValue(header)}, {Name: "body", Value: body},
	})
}

// headersValue gives the names in lower case, as HTTP/2 has them.
func headersValue(header http.Header) record.Value {
	var fields []record.Field
	for _, name := range slices.Sorted(maps.Keys(header)) {
		fields = append(fields, record.Field{Name: strings.ToLower(name), Value: record.NewUntyped(strings.Join(header[name], ", "))})
	}
	return record.NewObject(fields)
}

// reply is a service's answer.
type reply struct {
	status int
	header http.Header
	body   []byte
	// isUTF8 says that the body has been converted from its charset, and unreadable why it could not be.
	isUTF8     bool
	unreadable error
}

func (r *reply) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.header.Get("Content-Type")) // "" if there is none
	return mediaType
}

// isPage also looks at the body, since some servers call everything text/html.
func (r *reply) isPage() bool {
	body := bytes.TrimPrefix(r.body, []byte(textfile.UTF8Mark))
	declared := r.mediaType()
	return declared == "application/xhtml+xml" ||
		declared == "text/html" && strings.HasPrefix(http.DetectContentType(body), "text/html")
}

func (r *reply) isJSON() bool {
	declared := r.mediaType()
	return declared == "application/json" || strings.HasSuffix(declared, "+json")
}
