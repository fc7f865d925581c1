package service_test

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"kafka-adapter/internal/cli/run"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
)

const token = "s3cret-t0ken-0123456789"

// rig is a service and a folder for a map. The service answers /status/N with that status and /echo with the login.
type rig struct {
	*httptest.Server
	t        *testing.T
	dir      string
	dryRun   bool
	settings string
	// written, unless it is zero, is the modification time of the files.
	written time.Time
	log     bytes.Buffer
	// replyType, unless it is empty, is the Content-Type of every reply, and reply the body.
	replyType, reply string

	mu       sync.Mutex
	requests []string
	headers  []http.Header
}

func newRig(t *testing.T, settings string) *rig {
	r := &rig{t: t, dir: t.TempDir(), settings: settings}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, strings.TrimSpace(fmt.Sprint(request.Method, " ", request.RequestURI, " ", string(body))))
	r.headers = append(r.headers, request.Header)
	w.Header().Set("Location", "/api/moved")
	if r.replyType != "" {
		w.Header().Set("Content-Type", r.replyType)
		if request.URL.Path == "/api/status/404" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, r.reply)
		return
	}
	if status, err := strconv.Atoi(strings.TrimPrefix(request.URL.Path, "/api/status/")); err == nil {
		w.WriteHeader(status)
		body = nil
	}
	if body == nil || request.URL.Path == "/api/echo" {
		body = []byte(request.Header.Get("Authorization") + request.Header.Get("X-Api-Key"))
	}
	if request.URL.Query().Has("sig") {
		body = []byte("cannot " + request.RequestURI)
	}
	_, _ = w.Write(body)
}

// run maps lines of JSON with these outputs, and prints the last rule.
func (r *rig) run(input, outputs, printed string) (string, error) {
	r.t.Helper()
	text := fmt.Sprintf(`
services: {wms: {url: "%s/api/", %s}}
inputs: [{name: order, file: in.jsonl, format: json}]
outputs:
  - %s
  - {file: "-", format: json, rule: '%s'}`, r.URL, r.settings, outputs, printed)
	r.write("in.jsonl", input)
	var stdout bytes.Buffer
	err := run.All(r.t.Context(), []string{r.write("ship.map.yaml", text)}, run.Options{Stdout: &stdout, Log: slog.New(slog.NewTextHandler(&r.log, nil)), DryRun: r.dryRun})
	return strings.TrimSpace(stdout.String()), err
}

func (r *rig) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
	if err := os.Chtimes(path, r.written, r.written); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *rig) expect(input, outputs, printed, want string, requests ...string) {
	r.t.Helper()
	got, err := r.run(input, outputs, printed)
	if err != nil || got != want || !slices.Equal(r.requests, requests) {
		r.t.Errorf("printed %s, sent %q, error %v; want %s and %q", got, r.requests, err, want, requests)
	}
}

func TestLaterOutputsSeeTheReply(t *testing.T) {
	r := newRig(t, "user: ann, password: pw, headers: {X-Tenant: north}")
	r.expect(`{"id":"a b/c?d#","total":1.50}`,
		`{name: p, service: wms, method: put, path: '"/orders/" + order.value.id + "?for=" + order.value.id', format: json, headers: {X-Total: p}, rule: order.value.total}`,
		`[p.status, p.body, p.headers.location]`, `[200,1.50,"/api/moved"]`, "PUT /api/orders/a%20b%2Fc%3Fd%23?for=a%20b%2Fc%3Fd%23 1.50")
	for name, want := range map[string]string{"Authorization": "Basic YW5uOnB3", "X-Tenant": "north", "X-Total": "1.50", "Content-Type": "application/json"} {
		if got := r.headers[0].Get(name); got != want {
			t.Errorf("%s is %q", name, got)
		}
	}
}

func TestEachRecordAndItemHasAKeyThatLasts(t *testing.T) {
	r := newRig(t, "")
	r.written = time.Now()
	for range 2 {
		got, err := r.run("[1,1]\n[1,1]", `{name: p, service: wms, path: /lines, format: json, split: true, rule: order.value}`, `map(p, .status)`)
		if err != nil || got != "[200,200]\n[200,200]" {
			t.Fatal(got, err)
		}
	}
	var keys []string
	for _, header := range r.headers {
		keys = append(keys, header.Get("Idempotency-Key"))
	}
	if !slices.Equal(keys[:4], keys[4:]) || len(slices.Compact(slices.Sorted(slices.Values(keys)))) != 4 {
		t.Errorf("two runs had the keys %q", keys)
	}
}

func TestAFileKeepsItsKeysAndANewOneOfItsNameGetsOthers(t *testing.T) {
	r := newRig(t, "")
	path := r.write("ship.map.yaml", fmt.Sprintf(`
services: {wms: {url: "%s/api/"}}
inputs: [{name: order, file: "*.jsonl", format: json, done: archive, settle: 0s}]
outputs: [{service: wms, path: '"/status/" + order.value', format: json, rule: order.value}]`, r.URL))
	for _, age := range []time.Duration{2 * time.Hour, time.Hour} {
		written := time.Now().Add(-age)
		if err := os.Chtimes(r.write("orders.jsonl", "200\n401\n"), written, written); err != nil {
			t.Fatal(err)
		}
		for range 2 { // the second record fails, so the file goes back to the folder
			if err := run.All(t.Context(), []string{path}, run.Options{Stdout: io.Discard}); fault.Classify(err) != fault.NeedsPerson {
				t.Fatal(err)
			}
		}
	}
	var keys []string
	for _, header := range r.headers {
		keys = append(keys, header.Get("Idempotency-Key"))
	}
	if len(keys) != 8 || keys[0] != keys[2] || keys[4] != keys[6] || keys[0] == keys[4] {
		t.Errorf("two tries of each of two files had the keys %q", keys)
	}
}

func TestANewDeliveryOfTheSameRecordGetsANewKey(t *testing.T) {
	for _, c := range []struct {
		file       string
		redirected bool
		want       int // keys, in two runs over a file and one over its replacement
	}{{"in.jsonl", false, 2}, {"-", true, 2}, {"-", false, 3}} {
		r := newRig(t, "")
		path := r.write("ship.map.yaml", fmt.Sprintf(`
services: {wms: {url: %q}}
inputs: [{name: order, file: %q, format: json}]
outputs: [{service: wms, format: json, rule: order.value}]`, r.URL, c.file))
		keys := map[string]bool{}
		for i, second := range []int64{1e9, 1e9, 1e9 + 1} {
			r.written = time.Unix(second, 0)
			file, err := os.Open(r.write("in.jsonl", "1\n"))
			if err != nil {
				t.Fatal(err)
			}
			options := run.Options{Stdin: strings.NewReader("1\n"), Stdout: io.Discard}
			if c.redirected {
				options.Stdin = file
			}
			if err := errors.Join(run.All(t.Context(), []string{path}, options), file.Close()); err != nil {
				t.Fatal(err)
			}
			keys[r.headers[i].Get("Idempotency-Key")] = true
		}
		if len(keys) != c.want {
			t.Errorf("%+v: the keys are %v", c, keys)
		}
	}
}

func TestAServiceThatFindsNothingIsPointedOut(t *testing.T) {
	for first, want := range map[string]int{"404": 1, "200": 0} {
		r := newRig(t, "")
		_, err := r.run(first+strings.Repeat("\n404", 30), `{name: c, rule: 'GET("HTTP", "wms:/status/" + order.value)'}`, "nil")
		if err != nil || strings.Count(r.log.String(), "check the service's url") != want {
			t.Errorf("after a %s: %v, with the log %q", first, err, &r.log)
		}
	}
}

func TestTheTableOfAnswers(t *testing.T) {
	const computed = `'"/status/" + order.value'`
	for _, c := range []struct {
		status         int
		path, settings string
		want           fault.Class
	}{
		{204, computed, "", fault.Unclassified},
		{400, computed, "", fault.BadData},
		{409, computed, "", fault.BadData},
		{404, computed, "", fault.BadData},
		{404, "/status/404", "", fault.NeedsPerson},
		{401, computed, "", fault.NeedsPerson},
		{415, computed, "", fault.NeedsPerson},
		{302, computed, "", fault.NeedsPerson},
		{307, computed, "", fault.NeedsPerson},
		{409, computed, "accept: [409]", fault.Unclassified},
		{500, computed, "bad: [500]", fault.BadData},
		{200, computed, "max_reply: 5", fault.BadData},
	} {
		r := newRig(t, "bearer: "+token+", "+c.settings)
		_, err := r.run(strconv.Itoa(c.status), `{service: wms, path: `+c.path+`, format: json, rule: order.value}`, "nil")
		if fault.Classify(err) != c.want || (err == nil) != (c.want == fault.Unclassified) || len(r.requests) != 1 {
			t.Errorf("%+v: %v after %q", c, err, r.requests)
		}
		if err != nil && strings.Contains(fault.Describe(err), token) {
			t.Errorf("the token is in %v", err)
		}
	}
}

func TestAMessageCannotSteerItsRequest(t *testing.T) {
	const path, named, object = `path: '"/orders/" + order.value + "/lines"'`, "headers: {X-Note: order.value}", "headers: order.value"
	for _, c := range [][2]string{
		{path, `""`}, {path, `"."`}, {path, `".."`}, {path, `"../admin"`}, {path, `"a\\..\\b"`}, {path, `"/"`}, {path, "null"},
		{named, `"a\r\nX-Admin: 1"`}, {object, `{"host":"other"}`}, {object, `{"Authorization":"x"}`}, {object, `{"a: b":"c"}`},
		{"idempotency_key: order.value", `"a\nb"`}, {"idempotency_key: order.value", `""`},
	} {
		r := newRig(t, "")
		_, err := r.run(c[1], `{service: wms, `+c[0]+`, format: json, rule: "1"}`, "nil")
		if !fault.IsData(err) || len(r.requests) > 0 {
			t.Errorf("%s with %s: %v after %q", c[0], c[1], err, r.requests)
		}
	}
}

func TestMistakesAreFoundAtLoad(t *testing.T) {
	for output, want := range map[string]string{
		`{service: wms, path: order.value, rule: "1"}`:             "a message could choose it",
		`{service: wms, path: '"." + order.value', rule: "1"}`:     "a message could choose it",
		`{rule: 'GET("HTTP", "wms:" + order.value)'}`:              "no message can choose the host",
		`{rule: 'GET("HTTP", "http://localhost/" + order.value)'}`: "no message can choose the host",
		`{rule: 'GET("HTTP", "wms:/a%" + order.value)'}`:           "a loose %",
		`{rule: 'PUT("HTTP", "wms:/a", "b")'}`:                     "PUT cannot call a service",
		`{service: wns, rule: "1"}`:                                `no service "wns"`,
		`{service: wms, headers: {Host: '"a"'}, rule: "1"}`:        "Host cannot be set",
		`{service: wms, key: '"a"', rule: "1"}`:                    "belongs to an output on Kafka",
		`{file: out.txt, method: PUT, rule: "1"}`:                  "needs service",
	} {
		if _, err := newRig(t, "").run("1", output, "nil"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", output, err)
		}
	}
}

func TestAMapThatTakesNumbersCannotSend(t *testing.T) {
	path := newRig(t, "").write("a.map.yaml", `{state: s, services: {wms: {url: "%wms%"}}, outputs: [{service: wms, rule: 'next("n")'}]}`)
	if _, err := mapping.Load(path, mapping.LoadOptions{}); err == nil || !strings.Contains(err.Error(), "one number for two messages") {
		t.Error(err)
	}
}

func TestGetGivesNilForWhatIsMissingAndCaches(t *testing.T) {
	newRig(t, "cache: 1m").expect("404\n200\n404\n200", `{name: c, rule: 'GET("HTTP", "wms:/status/" + order.value)'}`, "[c]",
		"[null]\n[\"\"]\n[null]\n[\"\"]", "GET /api/status/404", "GET /api/status/200")
}

func TestARepeatedLoginReachesNoOutput(t *testing.T) {
	for _, login := range []string{"bearer", "api_key"} {
		got, err := newRig(t, login+": "+token).run("1", `{name: p, service: wms, path: /echo, format: text, rule: "1"}`, "p.body")
		if err != nil || !strings.HasSuffix(got, `[hidden]"`) {
			t.Errorf("%s: %s, %v", login, got, err)
		}
	}
}

func TestADryRunOnlyGets(t *testing.T) {
	r := newRig(t, "bearer: "+token)
	r.dryRun = true
	got, err := r.run("7", `{service: wms, path: 'order.value > 5 ? "/large" : "/small"', idempotency_key: order.value, format: json, rule: order.value}`,
		`GET("HTTP", "wms:/stock")`)
	const want = `{"method":"POST","path":"/large","headers":{"content-type":"application/json","idempotency-key":"7"},"body":7}`
	if err != nil || !strings.Contains(got, want) || !slices.Equal(r.requests, []string{"GET /api/stock"}) {
		t.Errorf("printed %s, sent %q, error %v", got, r.requests, err)
	}
}

func TestACertificateNeedsItsAuthority(t *testing.T) {
	r := newRig(t, "")
	r.Server = httptest.NewTLSServer(r)
	defer r.Close()
	const output = `{name: p, service: wms, format: json, rule: "1"}`
	if _, err := r.run("1", output, "nil"); fault.Classify(err) != fault.NeedsPerson {
		t.Error(err)
	}
	r.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw})))
	r.settings = "tls: {truststore: ca.pem}"
	r.expect("1", output, "p.status", "200", "POST /api 1")
}
