package control_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/kafkatest"
	"kafka-adapter/launcher/control"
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
		s.changesNothing("POST", "", with, "", http.StatusForbidden)
	}
	for _, route := range []string{"/", "/status", "/history", "/metrics"} {
		if code, _ := s.send("GET "+route, headers{"Host": "elsewhere.example"}, ""); code != http.StatusForbidden {
			t.Errorf("%s under another name: %d", route, code)
		}
	}
	for _, host := range []string{s.Addr(), "localhost:8000", "LOCALHOST", "[::1]:8000", "[::1]"} {
		if code, text := s.send("POST /pause", headers{"Host": host, "Origin": "http://" + host}, ""); code != http.StatusOK {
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
	for _, query := range []string{"?watch=", "?name=billing", "?billing", "?watch=billing&watch=other", "?watch=%zz", "?watch=billing;"} {
		s.changesNothing("POST", query, nil, "", http.StatusBadRequest)
	}
	s.changesNothing("POST", "", nil, "watch=billing", http.StatusBadRequest)
	s.changesNothing("POST", "?watch=biling", nil, "", http.StatusNotFound)
	s.changesNothing("POST", "/billing", nil, "", http.StatusNotFound)
	s.changesNothing("GET", "", nil, "", http.StatusMethodNotAllowed)
}

func TestReloadChangesTheTokenButNotTheAddress(t *testing.T) {
	s := serveOneWatch(t, token)
	onlyAccepts := func(want string) {
		t.Helper()
		for _, given := range []string{token, "second", "third", "none"} {
			code, _ := s.send("GET /status", headers{"Authorization": "Bearer " + given}, "")
			if (code == http.StatusOK) != (given == want) {
				t.Errorf("the token should be %s, but %s gets %d", want, given, code)
			}
		}
	}
	must(t, s.Reload(control.Settings{Listen: "127.0.0.1:0", Token: "second"}))
	onlyAccepts("second")

	for _, moved := range []control.Settings{{Listen: "127.0.0.1:1", Token: "third"}, {Listen: "127.0.0.1:1"}, {}} {
		if err := s.Reload(moved); !errors.Is(err, control.ErrMoved) {
			t.Errorf("%+v: %v", moved, err)
		}
		onlyAccepts("third")
	}
}

func TestSettings(t *testing.T) {
	for want, all := range map[string][]control.Settings{
		"": {
			{Listen: "5015"}, {Listen: " localhost:5015 "}, {Listen: "[::1]:5015"}, {Listen: "127.0.0.2:0"},
			{Listen: ":5015", Token: token}, {Listen: "billing.example:5015", Token: token},
		},
		"needs a token":  {{Listen: ":5015"}, {Listen: "0.0.0.0:5015"}, {Listen: "[::]:5015"}, {Listen: "192.0.2.1:5015"}, {Listen: "localhost.example:5015"}},
		"not an address": {{}, {Listen: "localhost"}, {Listen: "localhost:70000"}, {Listen: "http://localhost:5015"}, {Listen: "::1"}, {Listen: "true"}},
		"cannot carry":   {{Listen: "5015", Token: token + " x"}, {Listen: "5015", Token: token + "ä"}},
	} {
		for _, settings := range all {
			err := settings.Check()
			if (err == nil) != (want == "") {
				t.Errorf("%+v: %v; want %q", settings, err, want)
			} else if err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(fault.Describe(err), token)) {
				t.Errorf("%+v: %v; want %q, and no token", settings, err, want)
			}
		}
	}
}
