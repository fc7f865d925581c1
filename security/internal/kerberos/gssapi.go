package kerberos

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/segmentio/kafka-go/sasl"
)

// Name implements sasl.Mechanism.
func (*Login) Name() string { return "GSSAPI" }

// Start implements sasl.Mechanism. The context must carry the broker's sasl.Metadata.
func (l *Login) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	broker := sasl.MetadataFromContext(ctx)
	if broker == nil {
		return nil, nil, errors.New("GSSAPI needs the broker's host name in the context")
	}
	granted, err := l.grantFor(ctx, serviceHost(ctx, broker.Host))
	if err != nil {
		return nil, nil, err
	}
	token, err := spnego.NewKRB5TokenAPREQ(granted.owner.client, granted.Ticket, granted.key, []int{gssapi.ContextFlagInteg}, nil)
	if err != nil {
		return nil, nil, err
	}
	request, err := token.Marshal()
	return &exchange{key: granted.key}, request, err
}

// serviceHost looks up the name of a bare address, as Java does: principals hold names.
func serviceHost(ctx context.Context, host string) string {
	if net.ParseIP(host) != nil {
		if names, err := net.DefaultResolver.LookupAddr(ctx, host); err == nil && len(names) > 0 {
			host = names[0]
		}
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

type exchange struct {
	key      types.EncryptionKey
	answered bool
}

const noSecurityLayer = 1

// Next answers the broker's offer of security layers. Kafka uses none. The
// offer is signed with the session key, which proves that it is the real broker's.
func (e *exchange) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	if e.answered {
		return true, nil, nil
	}
	var offer gssapi.WrapToken
	if err := offer.Unmarshal(challenge, true); err != nil {
		return false, nil, fmt.Errorf("the broker's GSSAPI reply is invalid: %w", err)
	}
	if valid, _ := offer.Verify(e.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !valid {
		return false, nil, errors.New("the broker did not prove that it holds the service's key")
	}
	if len(offer.Payload) != 4 || offer.Payload[0]&noSecurityLayer == 0 {
		return false, nil, errors.New("the broker demands a GSSAPI security layer, which Kafka does not have")
	}
	answer, err := gssapi.NewInitiatorWrapToken([]byte{noSecurityLayer, 0, 0, 0}, e.key)
	if err != nil {
		return false, nil, err
	}
	e.answered = true
	response, err := answer.Marshal()
	return false, response, err
}
