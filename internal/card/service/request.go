package service

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

const keyHeader = "Idempotency-Key"

// request is one call, whatever the number of its attempts.
type request struct {
	target
	method string
	header http.Header // may be nil
	body   []byte
	// optional says that finding nothing is an answer.
	optional bool
	// wantsText says that the reply is read in the charset that it names.
	wantsText bool
}

// String leaves out the computed values, since one of them may be a secret.
func (r *request) String() string { return r.method + " " + cmp.Or(r.pattern, "/") }

// target is what follows a service's URL.
type target struct {
	path    string // escaped, with the query
	pattern string // the author's text alone
	// A message has a say in the path, or in the query.
	computedPath, computedQuery bool
	values                      []string // the computed ones, as they are and escaped
}

// fill puts a computed value between each two of the author's literals, so that it stays one segment or one parameter.
func fill(literals, holes []string) (target, error) {
	t := target{pattern: strings.Join(literals, "{}")}
	inQuery := false
	for i, literal := range literals {
		if err := checkLiteral(literal); err != nil {
			return t, err
		}
		t.path += escapeLiteral(literal)
		inQuery = inQuery || strings.Contains(literal, "?")
		if i == len(holes) {
			break
		}
		if err := checkHole(holes[i], inQuery); err != nil {
			return t, fault.New(fault.BadOutput, "value %d of %s %w", i+1, t.pattern, err)
		}
		if inQuery {
			escaped := strings.ReplaceAll(url.QueryEscape(holes[i]), "+", "%20")
			t.path += escaped
			t.values = append(t.values, holes[i], escaped)
			t.computedQuery = true
		} else {
			t.path += url.PathEscape(holes[i])
			t.values = append(t.values, holes[i], url.PathEscape(holes[i]))
			t.computedPath = true
		}
	}
	return t, nil
}

// checkLiteral refuses a loose %, which a computed value could complete.
func checkLiteral(literal string) error {
	if _, err := url.PathUnescape(literal); err != nil || strings.Contains(literal, "#") {
		return fault.Refuse(fmt.Sprintf("the path %q has a # or a loose %%", literal), "write them as %23 and %25; a resource goes in as + resource(\"NAME\")")
	}
	return nil
}

// escapeLiteral escapes what no URL may hold, and leaves the author's own syntax.
func escapeLiteral(literal string) string {
	var out strings.Builder
	for _, c := range []byte(literal) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"<>\\^`{|}", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// checkHole also looks between a value's slashes, since some servers unescape a path before they resolve it.
func checkHole(value string, inQuery bool) error {
	segments := []string{value}
	if !inQuery {
		segments = strings.FieldsFunc(value, func(c rune) bool { return c == '/' || c == '\\' })
	}
	switch {
	case value == "" || len(segments) == 0:
		return errors.New("is empty, or has only slashes")
	case slices.Contains(segments, ".") || slices.Contains(segments, ".."):
		return errors.New("has . or .., which could lead out of the path")
	}
	return nil
}

// ownHeaders say where a request goes, where it ends and how its reply is packed. Nobody sets them but the client.
var ownHeaders = []string{"Host", "Connection", "Content-Length", "Transfer-Encoding", "Te", "Trailer", "Upgrade", "Expect", "Accept-Encoding", keyHeader}

// authorsHeaders begin the names that only a map's author may write: with them a message could log in or redirect its request.
var authorsHeaders = []string{"Authorization", "Proxy-", "Cookie", "Forwarded", "X-Forwarded-", "X-Http-Method", "X-Method-Override", "X-Original-", "X-Rewrite-"}

func checkHeaderName(name string) error {
	foreign := func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c) }
	switch canonical := http.CanonicalHeaderKey(name); {
	case name == "" || strings.ContainsFunc(name, foreign):
		return fmt.Errorf("%s cannot be the name of a header", record.Excerpt(name))
	case canonical == keyHeader:
		return fault.Hint(fmt.Errorf("the header %s cannot be set here", name), "give the output a rule in idempotency_key")
	case slices.Contains(ownHeaders, canonical):
		return fmt.Errorf("the header %s cannot be set", name)
	}
	return nil
}

func checkComputedHeaderName(name string) error {
	canonical := http.CanonicalHeaderKey(name)
	if slices.ContainsFunc(authorsHeaders, func(prefix string) bool { return strings.HasPrefix(canonical, prefix) }) {
		return fault.Hint(fmt.Errorf("a rule cannot choose the header %s", record.Excerpt(name)), "name it under headers")
	}
	return checkHeaderName(name)
}

func checkHeaderValue(value string) error {
	if strings.ContainsFunc(value, func(c rune) bool { return c != '\t' && unicode.IsControl(c) }) {
		return errors.New("a header cannot hold a line break or another control character")
	}
	return nil
}
