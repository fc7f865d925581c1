package security

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/xdg-go/scram"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/jaas"
)

func (s Settings) passwordLogin(mechanism string, module jaas.Module) (*login, error) {
	user := cmp.Or(s.Username, module.Option("username"))
	password := cmp.Or(string(s.Password), module.Option("password"))
	switch {
	case user == "" || password == "":
		return nil, fault.Refuse(fmt.Sprintf("%s needs a user name and a password", mechanism),
			`set username="..." and password="..." in the JAAS text (-LCFL, sasl.jaas.config), or sasl.username and sasl.password`)
	case strings.ContainsRune(user+password, 0):
		return nil, fault.Refuse("the user name or the password holds a NUL character", `in JAAS text, write a backslash as \\`)
	case module.Enabled("tokenauth"):
		return nil, fault.Refuse(fmt.Sprintf("%s: delegation tokens (tokenauth) are not supported", s.jaasOrigin()), "log in with a SCRAM user's own password")
	case mechanism == mechanismPlain:
		return &login{plain.Mechanism{Username: user, Password: password}, user}, nil
	}
	hash := scram.SHA256
	if mechanism == mechanismSCRAM512 {
		hash = scram.SHA512
	}
	// Kafka hashes the password's bytes as they are, without the RFC's SASLprep.
	client, err := hash.NewClientUnprepped(user, password, "")
	if err != nil {
		return nil, err
	}
	return &login{scramMechanism{mechanism, client, user + ":" + password}, user}, nil
}

// scramMechanism shares one client, which remembers the costly derived keys.
type scramMechanism struct {
	name   string
	client *scram.Client
	// userInfo is for an HTTP service that inherits this login.
	userInfo string
}

func (m scramMechanism) Name() string { return m.name }

func (m scramMechanism) Start(context.Context) (sasl.StateMachine, []byte, error) {
	conversation := m.client.NewConversation()
	first, err := conversation.Step("")
	return scramExchange{conversation}, []byte(first), err
}

// maxIterations bounds the hashing that a broker can order, which no timeout
// interrupts. Kafka's own limit is 16,384.
const maxIterations = 1_000_000

type scramExchange struct{ conversation *scram.ClientConversation }

func (e scramExchange) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	for field := range strings.SplitSeq(string(challenge), ",") {
		text, isCount := strings.CutPrefix(field, "i=")
		if count, _ := strconv.Atoi(text); isCount && count > maxIterations {
			return false, nil, fmt.Errorf("the broker asks for %d SCRAM iterations, and the limit is %d", count, maxIterations)
		}
	}
	response, err := e.conversation.Step(string(challenge))
	if err != nil {
		return false, nil, fmt.Errorf("the broker's SCRAM reply is invalid: %w", err)
	}
	return e.conversation.Done(), []byte(response), nil
}
