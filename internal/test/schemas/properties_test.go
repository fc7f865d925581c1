package schemas

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/test/kafkatest"
)

const (
	exitUsage  = 56
	noSubjects = "[]\n"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func listWith(t *testing.T, properties ...string) outcome {
	t.Helper()
	return attempt(t, "", "schemas", "list", "--json", "-APF", saved(t, t.TempDir(), "client.properties", strings.Join(properties, "\n")))
}

func TestTheRegistrysLogins(t *testing.T) {
	t.Parallel()
	issuer := serve(t, func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		fmt.Fprintf(w, `{"access_token":"%s.%s.%s"}`, id, secret, r.FormValue("scope"))
	})
	const plain = `sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="u" password="p";` + "\n"
	const basic, inherit = "Basic dTpw", "bearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT\n"
	oauth := "security.protocol=SASL_SSL\nsasl.oauthbearer.token.endpoint.url=" + issuer.URL + "\nsasl.jaas.config=org.apache.kafka.common.security.oauthbearer." +
		`OAuthBearerLoginModule required clientId="app" clientSecret="s" scope="kafka" extension_identityPoolId="pool";` + "\n"
	for properties, want := range map[string]string{
		plain + "basic.auth.credentials.source=SASL_INHERIT":                           basic,
		"sasl.username=u\nsasl.password=p\nbasic.auth.credentials.source=SASL_INHERIT": basic,
		oauth + inherit: "Bearer app.s.kafka pool",
		oauth + inherit + "bearer.auth.scope=registry\nbearer.auth.identity.pool.id=own": "Bearer app.s.registry own",
		inherit: "",
		"bearer.auth.issuer.endpoint.url=" + issuer.URL + "\nbearer.auth.client.id=a\nbearer.auth.client.secret=b\nbearer.auth.scope=c":                           "Bearer a.b.c",
		"bearer.auth.credentials.source=STATIC_TOKEN\nbearer.auth.token=t\nbearer.auth.issuer.endpoint.url=" + issuer.URL:                                         "Bearer t",
		"request.header.Authorization=Key k\nschema.registry.max.retries=3\ncontext.name.strategy=io.confluent.kafka.serializers.context.NullContextNameStrategy": "Key k",
	} {
		registry := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if got := strings.TrimSpace(r.Header.Get("Authorization") + " " + r.Header.Get("Confluent-Identity-Pool-Id")); got != want {
				t.Errorf("the login was %q, want %q, with:\n%s", got, want, properties)
			}
			fmt.Fprint(w, noSubjects)
		})
		listWith(t, "schema.registry.url="+registry.URL, properties).expect(t, 0, noSubjects)
	}

	unused := "schema.registry.url=" + serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the registry was asked") }).URL
	listWith(t, unused, plain+inherit).expect(t, exitUsage, "", "whose login is PLAIN")
	listWith(t, unused, oauth+"basic.auth.credentials.source=SASL_INHERIT").expect(t, exitUsage, "", "whose login is OAUTHBEARER")
}

func TestARegistryPropertyThatCannotBeHonouredIsRefusedOnlyIfTheRegistryIsUsed(t *testing.T) {
	t.Parallel()
	r := shared(t)
	topic := r.Topic(t, 1)
	for property, words := range map[string]string{
		"context.name.strategy=com.example.ByTenant":                                                "only NullContextNameStrategy",
		"use.latest.with.metadata=application.version=1":                                            "use.latest.with.metadata at line 1",
		"bearer.auth.custom.provider.class=com.example.P":                                           "cannot be honoured",
		"schema.registry.proxy.host=127.0.0.1":                                                      "proxy.port",
		"value.schema.id.serializer=com.example.Own":                                                "HeaderSchemaIdSerializer",
		"value.subject.name.strategy=io.confluent.kafka.serializers.subject.AssociatedNameStrategy": "AssociatedNameStrategy is not supported",
	} {
		commands := r.on(topic) + "-APF " + saved(t, t.TempDir(), "client.properties", property)
		attempt(t, "1", "put", commands+" -VHM avro").expect(t, exitUsage, "", words)
		attempt(t, "1", "put", commands).expect(t, 0, "")
	}
}

func TestTheRegistryIsReachedThroughAProxy(t *testing.T) {
	t.Parallel()
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, noSubjects) }))
	t.Cleanup(secure.Close)
	direct := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the proxy was passed by") })
	var tunnels atomic.Int64
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			fmt.Fprint(w, noSubjects)
			return
		}
		tunnels.Add(1)
		if err := tunnel(w, secure.Listener.Addr().String()); err != nil {
			t.Error(err)
		}
	})
	host, port, err := net.SplitHostPort(proxy.Listener.Addr().String())
	must(t, err)
	listWith(t, "schema.registry.url="+direct.URL, "schema.registry.proxy.host="+host, "schema.registry.proxy.port="+port).expect(t, 0, noSubjects)

	through := "schema.registry.url=" + secure.URL + "\nproxy.host=" + host + "\nproxy.port=" + port
	authority := saved(t, t.TempDir(), "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	listWith(t, through, "schema.registry.ssl.truststore.location="+authority).expect(t, 0, noSubjects)
	listWith(t, through).expect(t, exitSourceDown, "", "schema.registry.ssl.truststore.location")
	if tunnels.Load() != 2 {
		t.Errorf("the proxy made %d tunnels, want 2", tunnels.Load())
	}
}

// tunnel answers a CONNECT request, and joins its connection to address.
func tunnel(w http.ResponseWriter, address string) error {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	// Either side ends the tunnel by hanging up.
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
	return nil
}

func TestAPutNamesItsSchemaInAHeader(t *testing.T) {
	t.Parallel()
	r, _ := withOwnRegistry(t)
	topic, file := r.Topic(t, 1), saved(t, t.TempDir(), "order.avsc", orderSchema(""))
	const inHeader = " -AP value.schema.id.serializer=io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer"
	attempt(t, `{"id":1}`, "put", r.on(topic)+"-VHM avro -VSCHEMA "+file+inHeader).expect(t, 0, "")
	attempt(t, `{"id":1}`, "put", r.on(topic)+"-VHM avro"+inHeader).expect(t, 0, "")

	found, err := r.client(t).LookupSchema(t.Context(), topic+"-value", sr.Schema{Schema: orderSchema("")})
	must(t, err)
	for _, record := range r.ReadAll(t, topic) {
		h := record.Headers
		if string(record.Value) != "\x02" || len(h) != 1 || h[0].Key != "__value_schema_id" || !bytes.Equal(h[0].Value, guidReference(t, found.GUID)) {
			t.Errorf("the PUT wrote %q with the headers %q", record.Value, h)
		}
	}
	r.getLines(t, topic, "-VHM avro").expect(t, 0, strings.Repeat(`{"id":1}`+"\n", 2))
}

func TestThePrefixDeserializerPassesOverAHeader(t *testing.T) {
	t.Parallel()
	r := rig{kafkatest.Shared(t), kafkatest.FakeRegistry(t).URL()}
	topic := r.Topic(t, 1)
	id := r.register(t, topic+"-value", orderSchema(""))
	r.Produce(t, &kgo.Record{Topic: topic, Value: []byte(order(id, 1)), Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: []byte("\x00\x00\x00\x00\x63")}}})
	r.getLines(t, topic, "-VHM avro -AP value.schema.id.deserializer=PrefixSchemaIdDeserializer").expect(t, 0, `{"id":1}`+"\n")
}
