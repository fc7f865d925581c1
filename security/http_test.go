package security_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"kafka-adapter/internal/test/kafkatest/secured"
	"kafka-adapter/security"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func echoLogin(w http.ResponseWriter, r *http.Request) {
	if user, password, ok := r.BasicAuth(); ok {
		fmt.Fprint(w, user, ":", password)
	} else {
		fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Key"))
	}
}

func loadHTTP(t *testing.T, login security.HTTPLogin) *security.HTTPTransport {
	t.Helper()
	transport, err := security.LoadHTTP(security.HTTPSettings{Login: login})
	must(t, err)
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

func wantAnswer(t *testing.T, transport http.RoundTripper, address, want string) {
	t.Helper()
	response, err := (&http.Client{Transport: transport}).Post(address, "text/plain", strings.NewReader("body"))
	must(t, err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	must(t, err)
	if string(got) != want {
		t.Errorf("the service answered %q, want %q", got, want)
	}
}

func TestAnInheritedPasswordFollowsTheJAASFile(t *testing.T) {
	const text = `KafkaClient { org.apache.kafka.common.security.scram.ScramLoginModule required username="u" password=%q; };`
	file, service := secured.File(t, "jaas.conf", fmt.Sprintf(text, "first")), serve(t, echoLogin)
	transport := loadHTTP(t, security.HTTPLogin{PasswordOf: security.Settings{JAASFile: file}})
	wantAnswer(t, transport, service, "u:first")
	secured.Replace(t, file, fmt.Sprintf(text, "second"))
	wantAnswer(t, transport, service, "u:second")
}

func TestARevokedTokenIsReplacedOnce(t *testing.T) {
	var issued atomic.Int64
	endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"access_token":"t%d"}`, issued.Add(1)) })
	service := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the answer shows it
		if r.Header.Get("Authorization") == "Bearer t1" || r.URL.Path == "/never" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, "%s %s", r.Header.Get("Authorization"), body)
	})
	transport := loadHTTP(t, security.HTTPLogin{TokenEndpoint: endpoint, ClientID: "a", ClientSecret: "b"})
	wantAnswer(t, transport, service, "Bearer t2 body")
	wantAnswer(t, transport, service, "Bearer t2 body")
	wantAnswer(t, transport, service+"/never", "Bearer t3 body")
}

func TestARedirectTakesNoLoginToAnotherServer(t *testing.T) {
	other := serve(t, echoLogin)
	service := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		} else {
			echoLogin(w, r)
		}
	})
	transport := loadHTTP(t, security.HTTPLogin{Token: "t"})
	transport.Header.Set("X-Key", "+key")
	wantAnswer(t, transport, service+"?to=/moved", "Bearer t+key")
	wantAnswer(t, transport, service+"?to="+other, "")
}
