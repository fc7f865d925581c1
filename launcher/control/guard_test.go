package control_test

import (
	"net/http"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func serveOneWatch(t *testing.T, token string) *site {
	t.Parallel()
	broker := kafkatest.Shared(t)
	return serve(t, launch(t, watchOn(t, "billing", broker, broker.Topic(t, 1), "")), token)
}

// changesNothing tries a request as a pause and as a resume.
func (s *site) changesNothing(method, query string, with headers, body string, want int) {
	s.t.Helper()
	for before, route := range map[string]string{"/resume": "/pause", "/pause": "/resume"} {
		s.ok("POST " + before)
		code, text := s.send(method+" "+route+query, with, body)
		if paused := s.watch(0).Paused; code != want || paused != (before == "/pause") {
			s.t.Errorf("%s %s%s with %v: %d %s; want %d; paused is now %v", method, route, query, with, code, text, want, paused)
		}
	}
}

func TestOtherOriginsChangeNothing(t *testing.T) {
	s := serveOneWatch(t, "")
	for _, with := range []headers{
		{"Origin": "https://elsewhere.example"},
		{"Origin": "null"},
		{"Origin": "http://127.0.0.1:1"},
		{"Sec-Fetch-Site": "cross-site"},
		{"Sec-Fetch-Site": "same-site"},
		// A name that has been pointed at loopback.
		{"Host": "elsewhere.example", "Origin": "http://elsewhere.example", "Sec-Fetch-Site": "same-origin"},
		{"Host": "localhost.elsewhere.example:5015"},
		{"Host": "127.0.0.1.elsewhere.example"},
	} {
		with["Authorization"] = "Bearer " + s.token
		s.changesNothing("POST", "", with, "", http.StatusForbidden)
	}
	for _, route := range []string{"/", "/status", "/history", "/metrics"} {
		if code, _ := s.send("GET "+route, headers{"Host": "elsewhere.example"}, ""); code != http.StatusForbidden {
			t.Errorf("%s under another name: %d", route, code)
		}
	}
	for _, host := range []string{s.Addr(), "localhost:8000", "LOCALHOST", "[::1]:8000", "[::1]"} {
		if code, text := s.send("POST /pause", headers{"Host": host, "Origin": "http://" + host, "Authorization": "Bearer " + s.token}, ""); code != http.StatusOK {
			t.Errorf("its own page at %s: %d %s", host, code, text)
		}
	}
}

func TestWithoutTheTokenOnlyTheProbesAnswer(t *testing.T) {
	s := serveOneWatch(t, token)
	for _, given := range []string{"", "Bearer", "Bearer wrong", "Bearer " + token[1:], "Bearer " + token + "x", "Basic " + token, token} {
		s.changesNothing("POST", "", headers{"Authorization": given}, "", http.StatusUnauthorized)
	}
	s.changesNothing("POST", "?token="+token, nil, "", http.StatusUnauthorized)
	s.changesNothing("POST", "", headers{"Authorization": "Bearer " + token, "Origin": "https://elsewhere.example"}, "", http.StatusForbidden)

	for _, route := range []string{"/", "/status", "/history", "/metrics"} {
		if code, text := s.send("GET "+route, nil, ""); code != http.StatusUnauthorized || strings.Contains(text, "billing") {
			t.Errorf("%s: %d %.200s", route, code, text)
		}
		if strings.Contains(s.ok("GET "+route)+s.log.String(), token) {
			t.Errorf("the token is in %s or in the log", route)
		}
	}
	kafkatest.Eventually(t, "the probes", func() bool {
		return s.code("GET /healthz") == http.StatusOK && s.code("GET /readyz") == http.StatusOK
	})
	if code, text := s.send("GET /status", headers{"Authorization": "bearer " + token, "Host": "billing.example"}, ""); code != http.StatusOK {
		t.Errorf("with the token, under the machine's name: %d %s", code, text)
	}
}

func TestASlipInNamingAWatchChangesNothing(t *testing.T) {
	s := serveOneWatch(t, "")
	with := headers{"Authorization": "Bearer " + s.token}
	for _, query := range []string{"?watch=", "?name=billing", "?billing", "?watch=billing&watch=other", "?watch=%zz", "?watch=billing;"} {
		s.changesNothing("POST", query, with, "", http.StatusBadRequest)
	}
	s.changesNothing("POST", "", with, "watch=billing", http.StatusBadRequest)
	s.changesNothing("POST", "?watch=biling", with, "", http.StatusNotFound)
	s.changesNothing("POST", "/billing", with, "", http.StatusNotFound)
	s.changesNothing("GET", "", with, "", http.StatusMethodNotAllowed)
}

func TestTheTokenCanBeChanged(t *testing.T) {
	s := serveOneWatch(t, token)
	onlyAccepts := func(want string) {
		t.Helper()
		for _, given := range []string{token, "second", "none"} {
			code, _ := s.send("GET /status", headers{"Authorization": "Bearer " + given}, "")
			if (code == http.StatusOK) != (given == want) {
				t.Errorf("the token should be %s, but %s gets %d", want, given, code)
			}
		}
	}
	must(t, s.SetToken("second"))
	onlyAccepts("second")
	if err := s.SetToken("with a space"); err == nil {
		t.Error("a token that cannot be sent was taken")
	}
	onlyAccepts("second")
	must(t, s.SetToken(""))
	if code := s.code("GET /status"); code != http.StatusOK {
		t.Errorf("with no token, a caller on loopback gets %d", code)
	}
}
