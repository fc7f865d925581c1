// Package oauth logs in with SASL OAUTHBEARER (RFC 7628, KIP-255).
package oauth

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
)

// Source supplies access tokens. It is safe for concurrent use.
type Source interface {
	Token(ctx context.Context) (string, error)
	// Forget drops a token that a broker or a service refused.
	Forget()
}

// Mechanism is a sasl.Mechanism.
type Mechanism struct {
	Source     Source
	Extensions map[string]string
	encoded    string // the extensions, as they are sent
}

const separator = "\x01"

var (
	extensionName  = regexp.MustCompile(`^[A-Za-z]+$`)
	extensionValue = regexp.MustCompile(`^[\x21-\x7E \t\r\n]+$`)
)

// New returns a mechanism that sends the source's tokens with the extensions.
func New(source Source, extensions map[string]string) (*Mechanism, error) {
	var encoded strings.Builder
	for _, name := range slices.Sorted(maps.Keys(extensions)) {
		if !extensionName.MatchString(name) || name == "auth" || !extensionValue.MatchString(extensions[name]) {
			return nil, fmt.Errorf("OAuth extension %q needs a name of letters only and a value in ASCII", name)
		}
		encoded.WriteString(name + "=" + extensions[name] + separator)
	}
	return &Mechanism{source, extensions, encoded.String()}, nil
}

// Name implements sasl.Mechanism.
func (*Mechanism) Name() string { return "OAUTHBEARER" }

// Prepare gets a token ahead of Start, so that a slow issuer does not use up the broker's timeout.
func (m *Mechanism) Prepare(ctx context.Context) error {
	_, err := m.Source.Token(ctx)
	return err
}

// Start implements sasl.Mechanism.
func (m *Mechanism) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	token, err := m.Source.Token(ctx)
	if err != nil {
		return nil, nil, err
	}
	return &exchange{source: m.Source}, []byte("n,," + separator + "auth=Bearer " + token + separator + m.encoded + separator), nil
}

type exchange struct {
	source  Source
	refused bool
}

// Next takes an empty reply for success. Any other is a refusal, which must be
// acknowledged before the broker reports it as an error.
func (e *exchange) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	switch {
	case e.refused:
		return false, nil, errRefused
	case len(challenge) == 0:
		return true, nil, nil
	}
	e.refused = true
	e.source.Forget()
	return false, []byte(separator), nil
}
