package security

import (
	"crypto/tls"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/ports"
	"kafka-adapter/internal/test/kafkatest/secured"
)

// These tests need only Go: the broker is kfake, and Go makes the certificates.

var passwordMechanisms = []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}

func withUsers(options ...kfake.Opt) []kfake.Opt {
	for _, mechanism := range passwordMechanisms {
		options = append(options, kfake.Superuser(mechanism, secured.User, secured.Password))
	}
	return append(options, kfake.EnableSASL())
}

var judgeLogin = kgo.SASL(plain.Auth{User: secured.User, Pass: secured.Password}.AsMechanism())

func trusting(t *testing.T, root *secured.Identity) string {
	return " -TSL '" + secured.File(t, "ca.pem", root.PEM()) + "'"
}

func presenting(t *testing.T, client *secured.Identity) string {
	return " -KSL '" + secured.File(t, "client.pem", client.KeyPEM()+client.PEM()) + "'"
}

func judgeTLS(root, client *secured.Identity) kgo.Opt {
	return kgo.DialTLSConfig(&tls.Config{RootCAs: root.Pool(), Certificates: client.Server(nil).Certificates})
}

// fakeServer starts a kfake and returns its -SRV command.
func fakeServer(t *testing.T, options ...kfake.Opt) string {
	broker, _ := kafkatest.Fake(t, options...)
	return "-SRV " + broker.Addr()
}

func TestPasswordsOverMutualTLS(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	client := root.Issue(t, "orders")
	broker, _ := kafkatest.Fake(t, withUsers(kfake.TLS(root.Issue(t, "broker", secured.Loopback).Server(root)))...)
	judge := kafkatest.At(broker.Addr(), judgeTLS(root, client), judgeLogin)
	connection := "-SRV " + broker.Addr() + " -SP SASL_SSL" + trusting(t, root) + presenting(t, client)
	for _, mechanism := range passwordMechanisms {
		t.Run(mechanism, func(t *testing.T) {
			wantPutGetWatch(t, judge, connection+passwordLogin(t, mechanism, secured.Password))
		})
	}
}

func TestBrokerCertificatesAreExplained(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	serving := func(changes ...secured.Change) string {
		return fakeServer(t, kfake.TLS(root.Issue(t, "broker", changes...).Server(nil))) + " -SP SSL"
	}
	trust, unchecked := trusting(t, root), properties(t, "ssl.endpoint.identification.algorithm=")
	wantExplained(t, serving(secured.Loopback), "tls", `unknown authority, "CN=Root"`, "-TSL")
	wantExplained(t, serving(secured.Loopback)+unchecked, "tls", "unknown authority")
	wantExplained(t, serving(secured.Loopback, secured.Expired)+trust, "tls", "CN=broker expired on", "have it renewed")
	elsewhere := serving(secured.Hosts("kafka1.test", "kafka2.test")) + trust
	wantExplained(t, elsewhere, "tls", "is for kafka1.test, kafka2.test, not for 127.0.0.1", "advertised.listeners")
	put(t, elsewhere+unchecked+" -TP orders", "one\n").wait(t, 0)
	check(t, elsewhere+unchecked).wait(t, 0, "the host name is not checked")
}

func TestClientCertificatesAreExplained(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	server := fakeServer(t, kfake.TLS(root.Issue(t, "broker", secured.Loopback).Server(root))) + " -SP SSL" + trusting(t, root)
	for _, version := range []string{"TLSv1.2", "TLSv1.3"} {
		connection := server + " -AP ssl.enabled.protocols=" + version
		wantExplained(t, connection, "tls", "asked for a client certificate, and none is set", "-KSL")
		wantExplained(t, connection+presenting(t, root.Issue(t, "orders", secured.Expired)), "tls", "client certificate CN=orders expired on")
		wantExplained(t, connection+presenting(t, secured.NewAuthority(t, "Other").Issue(t, "orders")), "tls", `does not list the authority of ours, "CN=Other"`)
	}
}

func TestWrongProtocolsAreExplained(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	wantExplained(t, fakeServer(t, kfake.TLS(root.Issue(t, "broker", secured.Loopback).Server(nil))), "tls", "expects TLS", "-SP SSL")
	withSASL := fakeServer(t, withUsers()...)
	wantExplained(t, withSASL, "cluster", "demands a login", "-SP SASL_SSL")
	wantExplained(t, withSASL+" -SP SASL_PLAINTEXT"+passwordLogin(t, "PLAIN", wrong), "sasl", "check the user name and the password")
	wantExplained(t, withSASL+" -SP SASL_PLAINTEXT"+jaasFile(t, secured.OAuthModule, "unsecuredLoginStringClaim_sub=orders"), "sasl",
		"lacks OAUTHBEARER; it has PLAIN, SCRAM-SHA-256, SCRAM-SHA-512", "-SM")
}

func TestAnUnreachableAdvertisedAddressIsExplained(t *testing.T) {
	t.Parallel()
	closed, err := ports.Free()
	must(t, err)
	elsewhere, err := net.ResolveTCPAddr("tcp", closed)
	must(t, err)
	var listener net.Listener
	kafkatest.Fake(t, kfake.SeedTopics(1, "orders"), kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err = net.Listen(network, address)
		return misadvertised{listener, elsewhere}, err
	}))
	wantExplained(t, "-SRV "+listener.Addr().String(), "broker", "advertises an address that cannot be reached: "+closed, "advertised.listeners")
}

type misadvertised struct {
	net.Listener
	addr net.Addr
}

func (m misadvertised) Addr() net.Addr { return m.addr }

func TestARefusedPasswordIsTriedOnce(t *testing.T) {
	_, fake := kafkatest.Fake(t, withUsers(kfake.NumBrokers(3))...)
	var logins atomic.Int64
	fake.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		logins.Add(1)
		refusal := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		refusal.ErrorCode, refusal.ErrorMessage = 58, new("Invalid username or password")
		return refusal, nil, true
	})
	connection := "-SRV " + strings.Join(fake.ListenAddrs(), ",") + " -SP SASL_PLAINTEXT" + passwordLogin(t, "PLAIN", wrong)
	wantOnce := func(verb string, p *process, code int) {
		p.wait(t, code, `login refused: PLAIN as "orders": Invalid username or password`)
		if n := logins.Swap(0); n != 1 {
			t.Errorf("%s tried the password %d times", verb, n)
		}
	}
	wantOnce("put", put(t, connection+" -TP orders", "one\n"), targetDown)
	wantOnce("get", get(t, connection+" -TP orders -GID billing"), sourceDown)
	wantOnce("check", check(t, connection), sourceDown)
	wantOnce("watch", start(t, "", "watch", connection+" -TP orders -GID billing"), sourceDown)
}

// droppable is a listener that can end all its connections, as a restart would.
type droppable struct {
	net.Listener
	mu    sync.Mutex
	conns []net.Conn
}

func (d *droppable) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.conns = append(d.conns, conn)
	}
	return conn, err
}

func (d *droppable) drop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, conn := range d.conns {
		conn.Close()
	}
}

func TestAWatchFollowsRotatedStores(t *testing.T) {
	var serving atomic.Pointer[tls.Config]
	listener := new(droppable)
	broker, _ := kafkatest.Fake(t,
		kfake.TLS(&tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return serving.Load(), nil }}),
		kfake.ListenFn(func(network, address string) (_ net.Listener, err error) {
			listener.Listener, err = net.Listen(network, address)
			return listener, err
		}))
	trustStore, keyStore := secured.File(t, "ca.pem", ""), secured.File(t, "client.pem", "")
	rotate := func(name string) (judge *kafkatest.Broker) {
		root := secured.NewAuthority(t, name)
		client := root.Issue(t, "orders")
		secured.Replace(t, trustStore, root.PEM())
		secured.Replace(t, keyStore, client.KeyPEM()+client.PEM())
		serving.Store(root.Issue(t, "broker", secured.Loopback).Server(root))
		listener.drop()
		return kafkatest.At(broker.Addr(), judgeTLS(root, client))
	}

	judge := rotate("Old")
	from, to, group := judge.Topic(t, 1), judge.Topic(t, 1), judge.Name(t)
	watch := copyTopic(t, "-SRV "+broker.Addr()+" -SP SSL -TSL '"+trustStore+"' -KSL '"+keyStore+"'", from, to, group)
	judge.Produce(t, kafkatest.Records(from, "before")...)
	kafkatest.Eventually(t, "the first message", func() bool { return judge.Committed(t, group, from)[0] == 1 })
	judge = rotate("New")
	judge.Produce(t, kafkatest.Records(from, "after")...)
	kafkatest.Eventually(t, "the second message", func() bool { return judge.Committed(t, group, from)[0] == 2 })
	watch.stop(t)
	wantValues(t, judge, to, "before", "after")
}
