package control_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/testkit"
	"kafka-adapter/launcher"
	"kafka-adapter/launcher/control"
)

const token = "open-sesame-5015"

func TestMain(m *testing.M) { kafkatest.MainInTempHome(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watchOn returns a watch whose map fails on a message that starts with "bad", and quotes it.
func watchOn(t *testing.T, name string, broker *kafkatest.Broker, topic, more string) launcher.Watch {
	t.Helper()
	if !strings.Contains(more, "-GID") {
		more += " -GID " + broker.Name(t)
	}
	input, err := commands.ParseConsumer("-SRV "+broker.Addr()+" -TP "+topic+" -AOR earliest "+more, commands.Options{})
	must(t, err)
	judge := func(_ context.Context, event *launcher.Event) error {
		if value := string(event.Messages[0].Value); strings.HasPrefix(value, "bad") {
			return errors.New(value)
		}
		return nil
	}
	return launcher.Watch{Name: name, Map: launcher.Func(input, judge), Retry: launcher.Retry{Attempts: 2, Backoff: time.Millisecond}}
}

// launch runs watches until the test ends.
func launch(t *testing.T, watches ...launcher.Watch) *launcher.Launcher {
	t.Helper()
	l, err := launcher.New(launcher.Options{Log: slog.New(slog.DiscardHandler)}, watches...)
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = l.Run(ctx) })
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
	return l
}

// site is a server as a plain HTTP client sees it.
type site struct {
	*control.Server
	t     *testing.T
	token string
	log   *testkit.Buffer
}

func serve(t *testing.T, l control.Launcher, token string) *site {
	t.Helper()
	log := new(testkit.Buffer)
	server, err := control.Listen(l, control.Settings{Listen: "127.0.0.1:0", Token: token}, slog.New(slog.NewTextHandler(log, nil)))
	must(t, err)
	t.Cleanup(server.Close)
	return &site{Server: server, t: t, token: cmp.Or(token, server.OwnToken()), log: log}
}

func (s *site) logger() *slog.Logger { return slog.New(slog.NewTextHandler(s.log, nil)) }

type headers map[string]string

// send makes a request such as "POST /pause", with these headers alone.
func (s *site) send(line string, with headers, body string) (code int, text string) {
	s.t.Helper()
	method, route, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(kafkatest.Context(s.t), method, "http://"+s.Addr()+route, strings.NewReader(body))
	must(s.t, err)
	for name, value := range with {
		request.Header.Set(name, value)
	}
	request.Host, request.Close = with["Host"], true
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(data)
}

func (s *site) code(line string) int {
	s.t.Helper()
	code, _ := s.send(line, nil, "")
	return code
}

// ok makes a request with the token, which must succeed.
func (s *site) ok(line string) string {
	s.t.Helper()
	code, text := s.send(line, headers{"Authorization": "Bearer " + s.token}, "")
	if code != http.StatusOK {
		s.t.Fatalf("%s: %d %s", line, code, text)
	}
	return text
}

func (s *site) watch(index int) launcher.WatchStatus {
	s.t.Helper()
	var report control.Report
	must(s.t, json.Unmarshal([]byte(s.ok("GET /status")), &report))
	return report.Watches[index]
}

// metrics returns the values by name and labels, without the names' prefix.
func (s *site) metrics() map[string]float64 {
	s.t.Helper()
	values := map[string]float64{}
	for line := range strings.Lines(s.ok("GET /metrics")) {
		if line, ours := strings.CutPrefix(line, "kafka_adapter_"); ours {
			name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			value, err := strconv.ParseFloat(text, 64)
			must(s.t, err)
			values[name] = value
		}
	}
	return values
}

func (s *site) awaitMetrics(want map[string]float64) {
	s.t.Helper()
	kafkatest.Retry(s.t, "the metrics", func() error {
		got := s.metrics()
		for name, value := range want {
			if actual, found := got[name]; !found || actual != value {
				return errors.New(name + " is wrong in\n" + s.ok("GET /metrics"))
			}
		}
		return nil
	})
}
