package devbroker_test

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/fault"
)

func withRegistry(t *testing.T, dir string) *devbroker.Broker {
	t.Helper()
	broker, _ := start(t, devbroker.Config{RegistryPort: new(0), DataDir: dir})
	return broker
}

// ask makes a request that is written as "METHOD URI BODY", and returns "STATUS BODY".
func ask(t *testing.T, broker *devbroker.Broker, line string) string {
	t.Helper()
	words := strings.SplitN(line+" ", " ", 3)
	request, err := http.NewRequest(words[0], broker.RegistryURL()+words[1], strings.NewReader(strings.TrimSpace(words[2])))
	must(t, err)
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	return fmt.Sprintf("%d %s", reply.StatusCode, strings.TrimSpace(string(body)))
}

func expect(t *testing.T, broker *devbroker.Broker, line, want string) {
	t.Helper()
	if got := ask(t, broker, line); !strings.Contains(got, want) {
		t.Errorf("%s: got %s, want %s", line, got, want)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const registerOrder = `POST /subjects/orders-value/versions {"schema":"\"string\""}`

func TestTheRegistrySavesItsChangesAsEver(t *testing.T) {
	dir := t.TempDir()
	broker := withRegistry(t, dir)
	for _, step := range [][2]string{
		{registerOrder, `"id":1`},
		{`POST /subjects/common%2Fmoney.proto/versions {"schemaType":"PROTOBUF","schema":"message Money {}"}`, `"id":2`},
		{`POST /subjects/gone/versions {"schemaType":"JSON","schema":"{}"}`, `"id":3`},
		{`POST /contexts/.test/subjects/orders-value/versions {"schema":"\"int\""}`, `"id":1`},

		// These change nothing, and are not saved.
		{registerOrder, `"id":1`},
		{`POST /subjects/orders-value {"schema":"\"string\""}`, `"version":1`},
		{`POST /compatibility/subjects/orders-value/versions {"schema":"\"int\""}`, `"is_compatible":true`},
		{`POST /subjects/broken/versions {"schema":"{"}`, "422"},
		{`GET /subjects`, "orders-value"},

		{`PUT /config/orders-value {"compatibility":"FULL"}`, "200"},
		{`DELETE /subjects/gone`, "200"},
		{`DELETE /subjects/gone?permanent=true`, "200"},
		{`DELETE /subjects/orders-value`, "200"},
		{registerOrder, `"id":1`},
	} {
		expect(t, broker, step[0], step[1])
	}
	if diff := cmp.Diff(read(t, "testdata", "registry1.json"), read(t, dir, "registry.json")); diff != "" {
		t.Errorf("saved (-want +got):\n%s", diff)
	}
}

func TestAStoredRegistryKeepsItsIDsAndGUIDs(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "registry.json"), []byte(read(t, "testdata", "registry1.json")), 0o600))
	broker := withRegistry(t, dir)
	expect(t, broker, "GET /subjects/orders-value/versions/latest", `"version":2,"id":1`)
	expect(t, broker, "GET /schemas/guids/565c538e-360c-878e-8c10-6bae6749df86", "string")
	expect(t, broker, "GET /schemas/ids/2", "message Money")
	expect(t, broker, "GET /schemas/ids/3", "404")
	expect(t, broker, "GET /subjects/:.test:orders-value/versions/1", "int")
	expect(t, broker, "GET /config/orders-value", "FULL")
	// Messages may still carry the deleted id 3.
	expect(t, broker, `POST /subjects/added/versions {"schema":"\"long\""}`, `"id":4`)

	broker.Close()
	expect(t, withRegistry(t, dir), "GET /schemas/ids/4", "long")
}

func TestAFolderWithoutARegistryGainsOne(t *testing.T) {
	dir := t.TempDir()
	plain, _ := start(t, devbroker.Config{DataDir: dir, Topics: map[string]int32{"orders": 3}})
	if url := plain.RegistryURL(); url != "" {
		t.Errorf("a registry that nobody asked for is at %s", url)
	}
	plain.Close()
	broker, judge := start(t, devbroker.Config{DataDir: dir, RegistryPort: new(0)})
	expect(t, broker, registerOrder, `"id":1`)
	if got := len(judge.Ends(t, "orders")); got != 3 {
		t.Errorf("orders has %d partitions, want 3", got)
	}
}

func TestAChangeThatCannotBeSavedIsTakenBack(t *testing.T) {
	dir := t.TempDir()
	broker := withRegistry(t, dir)
	obstacle := filepath.Join(dir, "registry.json")
	must(t, os.MkdirAll(filepath.Join(obstacle, "full"), 0o700))
	expect(t, broker, registerOrder, "500 cannot save")
	expect(t, broker, "GET /schemas/ids/1", "404")
	must(t, os.RemoveAll(obstacle))
	expect(t, broker, registerOrder, `"id":1`)
}

func TestARegistryThatCannotStartSaysWhy(t *testing.T) {
	running := netip.MustParseAddrPort(strings.TrimPrefix(withRegistry(t, "").RegistryURL(), "http://"))
	if !running.Addr().IsLoopback() {
		t.Errorf("the registry listens on %s", running)
	}
	stored := func(text string) devbroker.Config {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "registry.json"), []byte(text), 0o600))
		return devbroker.Config{RegistryPort: new(0), DataDir: dir}
	}
	for want, config := range map[string]devbroker.Config{
		"choose another with --registry-port": {RegistryPort: new(int(running.Port()))},
		"not between 0 and 65535":             {RegistryPort: new(-1)},
		"restore the file":                    stored(`{"version":1,"chan`),
		"has version 2":                       stored(`{"version":2}`),
		"DELETE /subjects/a is refused":       stored(`{"version":1,"changes":[{"method":"DELETE","uri":"/subjects/a"}]}`),
	} {
		broker, err := devbroker.Start(config)
		if err == nil {
			broker.Close()
			t.Errorf("%+v was accepted", config)
		} else if fault.KindOf(err) != fault.Usage || !strings.Contains(fault.Describe(err), want) {
			t.Errorf("got %q, want a usage error with %q", fault.Describe(err), want)
		}
	}
}
