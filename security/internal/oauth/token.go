package oauth

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/lease"
)

var (
	errRefused  = errors.New("the broker refused the token")
	tokenSyntax = regexp.MustCompile(`^[A-Za-z0-9._~+/-]+=*$`) // RFC 6750
)

// expiryOf returns a JWT's exp claim. It only guides renewal; the broker verifies the token.
func expiryOf(token string) (time.Time, bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}, false
	}
	var claims struct{ Exp float64 }
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Exp <= 0 {
		return time.Time{}, false
	}
	return time.UnixMilli(int64(claims.Exp * 1000)), true
}

// File is the path of a token that something else keeps fresh. It is read for every login.
type File string

// Value reads the token. A bad file counts as an outage, so that a watch waits for its keeper.
func (f File) Value() (string, error) {
	token, err := f.read()
	if err != nil {
		return "", lease.Outage(err)
	}
	return token, nil
}

func (f File) read() (string, error) {
	text, err := textfile.Read(string(f))
	if err != nil {
		return "", fmt.Errorf("token file: %w", err)
	}
	token := strings.TrimPrefix(strings.TrimSpace(text), "Bearer ")
	if !tokenSyntax.MatchString(token) {
		return "", fault.Hint(fmt.Errorf("token file %s does not hold a token", f), "it must hold the access token and nothing else")
	}
	if expiry, ok := expiryOf(token); ok && time.Now().After(expiry) {
		return "", fault.Hint(fmt.Errorf("the token in %s expired at %s", f, expiry.UTC().Format(time.RFC3339)),
			"write a fresh token to the file")
	}
	return token, nil
}

// Token implements Source, for a Value that is itself an access token.
func (v Value) Token(context.Context) (string, error) {
	token, err := v()
	if err == nil && !tokenSyntax.MatchString(token) {
		return "", errors.New("the access token holds characters that no token has")
	}
	return token, err
}

// Forget implements Source.
func (Value) Forget() {}

// Static is a token for an HTTP service. Unlike one for SASL it may hold any character that a header may.
type Static string

// Token implements Source.
func (s Static) Token(context.Context) (string, error) { return string(s), nil }

// Forget implements Source.
func (Static) Forget() {}

// Unsigned makes tokens that only a development broker accepts, as Java does without a token endpoint.
type Unsigned struct {
	Claims   map[string]json.RawMessage
	Lifetime time.Duration
}

// Token implements Source.
func (u Unsigned) Token(context.Context) (string, error) {
	now := time.Now()
	claims := maps.Clone(u.Claims)
	claims["iat"] = fmt.Append(nil, now.Unix())
	claims["exp"] = fmt.Append(nil, now.Add(u.Lifetime).Unix())
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", errors.New("an unsecuredLoginNumberClaim option is not a number")
	}
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(payload) + ".", nil
}

// Forget implements Source.
func (Unsigned) Forget() {}
