package oauth

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
)

// Value supplies a field of a token request afresh for each one, since it may come from a file or expire.
type Value func() (string, error)

// Fixed returns a Value that never changes.
func Fixed(value string) Value { return func() (string, error) { return value, nil } }

// Grant is what a token endpoint is asked (RFC 6749).
type Grant struct {
	// Form holds grant_type and what goes with it. Empty values are left out.
	Form map[string]Value
	// ClientID and ClientSecret go in the Authorization header if both are set, and otherwise in the form.
	ClientID, ClientSecret string
	URLEncode              bool // in the header, as the RFC asks and Java by default does not
	SecretInBody           bool
	// Who and Fix complete "the endpoint refused ...", and say what to check then.
	Who, Fix string
}

// encode returns the headers and the body of a request.
func (g *Grant) encode() (http.Header, *strings.Reader, error) {
	header := http.Header{"Accept": {"application/json"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	form := url.Values{}
	set := func(name, value string) {
		if value != "" {
			form.Set(name, value)
		}
	}
	for name, supply := range g.Form {
		value, err := supply()
		if err != nil {
			return nil, nil, err
		}
		set(name, value)
	}
	id, secret := g.ClientID, g.ClientSecret
	if secret == "" || g.SecretInBody {
		set("client_id", id)
		set("client_secret", secret)
		return header, strings.NewReader(form.Encode()), nil
	}
	if g.URLEncode {
		id, secret = url.QueryEscape(id), url.QueryEscape(secret)
	}
	header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(id+":"+secret)))
	return header, strings.NewReader(form.Encode()), nil
}
