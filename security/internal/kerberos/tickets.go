package kerberos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/lease"
)

// We keep tickets ourselves. The library's sessions use a service ticket up to
// its last instant, and never look at the keytab or the ticket cache again.

type ticket struct {
	messages.Ticket
	key                 types.EncryptionKey
	expires, renewUntil time.Time
}

func ticketOf(reply messages.KDCRepFields) *ticket {
	part := reply.DecryptedEncPart
	return &ticket{reply.Ticket, part.Key, part.EndTime, part.RenewTill}
}

func grantingService(realm string) types.PrincipalName {
	return types.PrincipalName{NameType: nametype.KRB_NT_SRV_INST, NameString: []string{"krbtgt", realm}}
}

// logIn gets a ticket-granting ticket with the keytab.
func (id *identity) logIn() (*ticket, error) {
	realm := id.client.Credentials.Domain()
	request, err := messages.NewASReqForTGT(realm, id.client.Config, id.client.Credentials.CName())
	if err != nil {
		return nil, err
	}
	reply, err := id.client.ASExchange(realm, request, 0)
	if err != nil {
		return nil, id.explain(err, realm, "")
	}
	return ticketOf(reply.KDCRepFields), nil
}

func (id *identity) ask(service types.PrincipalName, realm string, granting *ticket, renewal bool) (*ticket, error) {
	_, reply, err := id.client.TGSREQGenerateAndExchange(service, realm, granting.Ticket, granting.key, renewal)
	if err != nil {
		return nil, id.explain(err, realm, service.PrincipalNameString())
	}
	return ticketOf(reply.KDCRepFields), nil
}

func (id *identity) serviceTicket(granting *ticket, service, host string) (*ticket, error) {
	realm := id.client.Credentials.Domain()
	if other := id.client.Config.ResolveRealm(host); other != "" && other != realm {
		var err error
		if granting, err = id.ask(grantingService(other), realm, granting, false); err != nil {
			return nil, err
		}
		realm = other
	}
	// The library's GSS tokens are those of RFC 4121, which needs an AES session key.
	defaults := &id.client.Config.LibDefaults
	defaults.DefaultTGSEnctypeIDs = slices.DeleteFunc(defaults.DefaultTGSEnctypeIDs, func(kind int32) bool {
		return kind < etypeID.AES128_CTS_HMAC_SHA1_96 || kind > etypeID.AES256_CTS_HMAC_SHA384_192
	})
	return id.ask(types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, service+"/"+host), realm, granting, false)
}

// explain goes by the text, because the library does not keep the KDC's error code.
func (id *identity) explain(err error, realm, service string) error {
	text, who := err.Error(), id.principal()
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
	}
	const kdcError = "KRB Error: "
	var failure krberror.Krberror
	switch {
	case errors.As(err, &failure) && failure.RootCause == krberror.NetworkingError, has("KDC_ERR_SVC_UNAVAILABLE"):
		cause := text[strings.LastIndex(text, ": ")+1:]
		return fault.Hint(lease.Outage(fmt.Errorf("cannot reach a KDC of realm %s:%s", realm, strings.TrimRight(cause, ")"))),
			"check the realm's kdc lines in krb5.conf (-KCFL)")
	case has("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return fault.Hint(fmt.Errorf("the KDC does not know %s", who), "check the principal, letter case included")
	case has("KDC_ERR_S_PRINCIPAL_UNKNOWN") && service != "":
		return fault.Hint(fmt.Errorf("the KDC does not know the service %s@%s", service, realm),
			"check sasl.kerberos.service.name, and give -SRV the host name that is in the broker's principal")
	case has("KDC_ERR_PREAUTH_FAILED", "keytab incorrect"):
		return fault.Hint(fmt.Errorf("the key in keytab %s is not the KDC's key for %s", id.source, who),
			"get a fresh keytab; a password change or another ktadd outdates it")
	case has("KRB_AP_ERR_SKEW", "clock skew"):
		return fault.Hint(errors.New("this machine's clock is too far from the KDC's"), "set the clock")
	case has("KDC_ERR_ETYPE_NOSUPP"):
		return fault.Hint(fmt.Errorf("the KDC has no encryption type in common with us for %s", who),
			"enable AES for this account and the broker's, and in krb5.conf")
	case has(kdcError):
		_, answer, _ := strings.Cut(text, kdcError)
		return fault.Hint(fmt.Errorf("the KDC refused %s: %s", who, strings.TrimSuffix(answer, " - ")), "the KDC's log says more")
	default:
		return fmt.Errorf("no Kerberos ticket for %s: %w", who, err)
	}
}
