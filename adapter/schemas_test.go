package adapter_test

import (
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"kafka-adapter/adapter"
	"kafka-adapter/header"
	"kafka-adapter/internal/test/kafkatest"
)

func TestASessionLogsInToARegistryOverTLS(t *testing.T) {
	t.Parallel()
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id != "app" || secret != "hunter2" {
			http.Error(w, "no such client: "+secret, http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"access_token":"hunter2","token_type":"bearer"}`))
	}))
	t.Cleanup(tokens.Close)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("app:hunter2"))
	for name, c := range map[string]struct{ authorization, user, properties string }{
		"in the URL": {basic, "app:hunter2@", ""},
		"user info":  {basic, "", "basic.auth.credentials.source=USER_INFO basic.auth.user.info=app:hunter2"},
		"a token":    {"Bearer hunter2", "", "bearer.auth.token=hunter2"},
		"OAuth":      {"Bearer hunter2", "", "bearer.auth.client.id=app bearer.auth.client.secret=hunter2 bearer.auth.issuer.endpoint.url=" + tokens.URL},
	} {
		t.Run(name, func(t *testing.T) {
			b, registry := kafkatest.Shared(t), kafkatest.FakeRegistry(t, srfake.WithAuth(c.authorization))
			var fetches atomic.Int32
			server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(r.URL.Path, "/schemas/ids/") {
					fetches.Add(1)
				}
				registry.Handler().ServeHTTP(w, r)
			}))
			defer server.Close()
			topic, authority := b.Topic(t, 1), filepath.Join(t.TempDir(), "ca.pem")
			registry.SeedSchema(topic+"-value", 1, 7, sr.Schema{Schema: `"long"`})
			if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
				t.Fatal(err)
			}
			text := "-SRV " + b.Addr() + " -TP " + topic + " -VHM avro -REGISTRY https://" + c.user + server.Listener.Addr().String() +
				" -AP schema.registry.ssl.truststore.location=" + authority + " " + c.properties
			session := adapter.New()
			defer session.Close()

			err := session.Put(strings.ReplaceAll(text, "hunter2", "wrong-secret"), []byte("1"))
			if err == nil || !strings.Contains(err.Error(), " 40") || strings.Contains(err.Error(), "wrong-secret") {
				t.Errorf("a wrong secret gave %v", err)
			}
			if err := session.PutMessages(text, header.Message{Value: []byte("1")}, header.Message{Value: []byte(`"-2"`)}); err != nil {
				t.Fatal(err)
			}
			if err := session.Commit(kafkatest.Context(t)); err != nil {
				t.Fatal(err)
			}
			if got := strings.Join(kafkatest.Values(b.ReadAll(t, topic)), ""); got != "\x00\x00\x00\x00\x07\x02\x00\x00\x00\x00\x07\x03" {
				t.Errorf("the topic holds %q", got)
			}
			if got, err := session.Get(kafkatest.Context(t), text+" -QTY S -LSN 0"); string(got) != "1-2" || fetches.Load() != 1 {
				t.Errorf("got %q (%v) in %d fetches of the schema", got, err, fetches.Load())
			}
		})
	}
}
