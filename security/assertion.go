package security

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/lease"
	"kafka-adapter/security/internal/oauth"
	"kafka-adapter/security/internal/store"
)

// Assertion describes the signed JWT that proves who we are to a token endpoint
// (KIP-1139). Its properties begin with sasl.oauthbearer.assertion.
type Assertion struct {
	File                      string // file: signed already; the other fields are then unused
	KeyFile                   string // private.key.file
	KeyPassword               Secret // private.key.passphrase
	Algorithm                 string // algorithm: RS256 when empty, or ES256
	TemplateFile              string // template.file
	Issuer, Subject, Audience string // claim.iss, claim.sub, claim.aud
	ValidSeconds              int    // claim.exp.seconds; 300 when 0
	BackdateSeconds           int    // claim.nbf.seconds; 60 when 0, and none when negative
	WithID                    bool   // claim.jti.include
}

// value returns nil if no assertion is set. The files are read for each token, so that they can be rotated.
func (a Assertion) value() (oauth.Value, error) {
	switch {
	case a == Assertion{}:
		return nil, nil
	case a.File != "":
		return oauth.File(a.File).Value, nil
	case a.KeyFile == "":
		return nil, errNoAssertion
	}
	if _, err := a.sign(); err != nil {
		return nil, err
	}
	return func() (string, error) {
		signed, err := a.sign()
		if err != nil { // the files were good, so they are being replaced
			return "", lease.Outage(fmt.Errorf("cannot sign an assertion: %s", fault.Describe(err)))
		}
		return signed, nil
	}, nil
}

var errNoAssertion = fault.Refuse("there is neither an assertion nor a key to sign one",
	"set sasl.oauthbearer.assertion.private.key.file or sasl.oauthbearer.assertion.file")

// sign lets the template win over the claims' properties, and the times win over both, as Java does.
func (a Assertion) sign() (string, error) {
	key, err := a.key()
	if err != nil {
		return "", fmt.Errorf("sasl.oauthbearer.assertion.private.key.file: %w", err)
	}
	var template struct{ Header, Payload map[string]json.RawMessage }
	if a.TemplateFile != "" {
		text, err := textfile.Read(a.TemplateFile)
		if err == nil {
			err = json.Unmarshal([]byte(text), &template)
		}
		if err != nil {
			return "", fmt.Errorf("sasl.oauthbearer.assertion.template.file %s: %w", a.TemplateFile, err)
		}
	}
	header, claims := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for name, value := range map[string]string{"iss": a.Issuer, "sub": a.Subject, "aud": a.Audience} {
		if value != "" {
			claims[name] = jsonString(value)
		}
	}
	maps.Copy(header, template.Header)
	maps.Copy(claims, template.Payload)
	algorithm, now := cmp.Or(a.Algorithm, "RS256"), time.Now().Unix()
	header["alg"], header["typ"] = jsonString(algorithm), jsonString("JWT")
	claims["iat"] = fmt.Append(nil, now)
	claims["exp"] = fmt.Append(nil, now+int64(cmp.Or(a.ValidSeconds, 300)))
	claims["nbf"] = fmt.Append(nil, now-int64(max(cmp.Or(a.BackdateSeconds, 60), 0)))
	if a.WithID {
		claims["jti"] = jsonString(rand.Text())
	}
	return oauth.Sign(header, claims, algorithm, key)
}

func (a Assertion) key() (crypto.PrivateKey, error) {
	data, err := textfile.ReadBytes(a.KeyFile)
	if err != nil {
		return nil, err
	}
	var contents store.Contents
	if err := contents.Add(data, string(a.KeyPassword)); err != nil {
		return nil, err
	}
	return contents.FirstKey(string(a.KeyPassword))
}

func jsonString(text string) json.RawMessage {
	encoded, _ := json.Marshal(text) // strings always encode
	return encoded
}
