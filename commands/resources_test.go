package commands_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/cmdline"
	"kafka-adapter/internal/fault"
)

func TestResources(t *testing.T) {
	t.Setenv("KEY", `a "b" -TID %cluster% %%`)
	o := inFolder(t, "my id.txt", "\ufeffnight -TP batch\r\n")
	o.Resources = commands.Resources{"cluster": "-SRV %host%:1 -KEY %env:KEY%", "host": "broker", "region": "eu"}

	p := producer(t, `%cluster% -TP orders-%region% -CID "%file:my id.txt%"`, o)
	want := defaultProducer()
	want.Connection.Servers, want.Connection.ClientID = "broker:1", "night -TP batch"
	want.Topics, want.Key = []commands.Topic{whole("orders-eu")}, []byte(`a "b" -TID %cluster% %%`)
	equal(t, "settings", p, want)

	value, err := o.Resources.Expand("it's 100% %region%/%%/%env:KEY%")
	equal(t, fmt.Sprint("a single value ", err), value, `it's 100% eu/%/a "b" -TID %cluster% %%`)
	_, err = o.Resources.Expand("in/%regoin%.csv")
	refused(t, "a slip in a path", err, fault.Usage, "did you mean %region%?")
}

func TestResourceErrors(t *testing.T) {
	t.Setenv("BROKERS", "a")
	resources := commands.Resources{"region": "eu", "a": "%b%", "b": "%a%", "typo": "-GDI x", "empty0": "", "wide0": "x"}
	for i := 1; i <= 20; i++ {
		resources[fmt.Sprint("empty", i)] = strings.Repeat(fmt.Sprintf("%%empty%d%%", i-1), 10)
		resources[fmt.Sprint("wide", i)] = strings.Repeat(fmt.Sprintf("%%wide%d%%", i-1), 10)
	}
	for text, want := range map[string]string{
		"-GID %Region%":           "the resource %Region% at column 32 is not defined; did you mean %region%?",
		"-GID %BROKERS%":          "write %env:BROKERS%",
		"-TSP %storepass%":        "--set storepass=VALUE",
		"-GID %a%":                "refers to itself",
		"%typo%":                  "unknown command -GDI in the resource %typo%",
		"-GID %region%%% -GDI x":  "-GDI at column 43",
		"-GID %env:NEVER_SET_00%": "%env:NEVER_SET_00% at column 32: the environment variable is not set",
		"-GID %file:missing%":     "%file:missing% at column 32",
		"-GID %env:BROKERS":       "has no closing %",
		"-GID %empty20%":          "limit of 64 KiB",
		"-GID %wide20%":           "limit of 64 KiB",
	} {
		_, err := commands.ParseConsumer(base+text, commands.Options{Resources: resources})
		refused(t, text, err, fault.Usage, want)
	}
}

func loadResources(t *testing.T, text string) (commands.Resources, error) {
	t.Helper()
	return commands.LoadResources(filepath.Join(inFolder(t, "r.yaml", text).Dir, "r.yaml"))
}

func TestLoadResources(t *testing.T) {
	want := commands.Resources{"brokers": "a:9092", "branch": "007", "on": "no"}
	for _, text := range []string{
		"brokers: a:9092\nbranch: 007\non: no\n",
		"\ufeff---\r\n# ours\r\nresources:\r\n  brokers: 'a:9092'\r\n  branch: 007\r\n  on: no\r\n",
		`{"%brokers%": "a:9092", "branch": "007", "on": "no"}`,
		"brokers: |\n  a:9092\nbranch: 007\non: no\n",
	} {
		got, err := loadResources(t, text)
		equal(t, fmt.Sprint(text, err), got, want)
	}

	for text, want := range map[string]string{
		"# nothing yet":    "is empty",
		"a: 1\nb: [1, 2]":  "r.yaml:2:4: b must be text",
		"a: 1\na: 2":       "r.yaml:2:1",
		"a=xyzzy":          "r.yaml:1:1",
		"a: 1\nb: %env:X%": "in quotes",
		"a: 1\nb: !xyzzy":  "in quotes",
		"a: 1\nb: &xyzzy":  `"b" has no value`,
		"a: 1\nb: #xyzzy":  `"b" has no value`,
	} {
		_, err := loadResources(t, text)
		refused(t, text, err, fault.Usage, want)
		if err != nil && strings.Contains(err.Error(), "xyzzy") {
			t.Errorf("%q shows a value: %v", text, err)
		}
	}
}

func TestAProgramsArgumentsParseAsTheyWereMeant(t *testing.T) {
	dir := inFolder(t, "all", "# ours\r\n-SRV localhost \\\r\n  -TP orders\r\n  # -TID off\r\n", "quoted", "'"+base+"'\n").Dir
	for want, args := range map[string][]string{
		"whole":          {base + "-KEY whole"},
		"a b":            {"-SRV", "localhost", "-TP", "orders", "-KEY", "a b"},
		`it's "quoted"`:  {base, "-KEY", `it's "quoted"`},
		"-TID x":         {base, "-KEY", "-TID x"},
		"second string":  {base, "-KEY 'second string'"},
		"":               {base, "-KEY", ""},
		"@home":          {"@" + filepath.Join(dir, "all"), "-KEY", "@home"},
		"after":          {"-KEY", "after", "@" + filepath.Join(dir, "quoted")},
		"from cmd":       {"'-SRV", "localhost", "-TP", "orders", "-KEY", `"from cmd"'`},
		"pasted in bash": {base, "–KEY", "“pasted", "in", "bash”"},
	} {
		text, err := cmdline.CommandString(args)
		if err != nil {
			t.Fatal(err)
		}
		expected := defaultProducer()
		expected.Key = []byte(want)
		equal(t, text, producer(t, text, none), expected)
	}
	_, err := cmdline.CommandString([]string{"@" + filepath.Join(dir, "missing")})
	refused(t, "a missing file", err, fault.Usage, "cannot read the commands")
}
