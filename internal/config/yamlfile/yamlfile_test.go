package yamlfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
)

// walk reads a file the way a caller would, and describes what it found.
func walk(file *yamlfile.File) (string, error) {
	top := file.Root().Fields("name", "workers", "shutdown_timeout", "order", "on", "items", "extra")
	found := fmt.Sprint(top.Get("name").Required().Text(), " ", top.Get("workers").Int(1, 1, 64), " ",
		top.Get("shutdown_timeout").Duration(time.Second), " ", top.Get("order").Choice("key", "partition"), " ", top.Get("on").Bool(false))
	for _, item := range top.Get("items").List() {
		for _, entry := range item.Entries() {
			found += fmt.Sprintf(" %s=%s", entry.Key, entry.Value.Text())
		}
	}
	return found, file.Err()
}

func parse(text string) (string, error) {
	file, err := yamlfile.Parse("f.yaml", text)
	if err != nil {
		return "", err
	}
	return walk(file)
}

func TestReadsValuesAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"name: 007": "007 1 1s  false",
		"---\nName: 1.10\nworkers: '4'\nShutdown-Timeout: 2.5\norder: KEY\non: Yes\n---\n": "1.10 4 2.5s key true",
		"name: a\nworkers:\nitems:\n- &base {x: 1, y: 2}\n- {<<: *base, y: 3}":             "a 1 1s  false x=1 y=2 y=3 x=1",
		"name: a\nitems:\n\t- x: 1\n\t\ty: 2\n\t-\tz: 3\n\t  w: 4":                         "a 1 1s  false x=1 y=2 z=3 w=4",
		"name:\u00a0a\nitems:\n\u00a0\u00a0x: 1\n":                                         "a 1 1s  false x=1",
	} {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestASettingIsNeverDroppedInSilence(t *testing.T) {
	for text, want := range map[string]string{
		"a: #s3cret\nb: 1": "as nothing", "a: NULL": "as nothing", "a: ~": "as nothing",
		"a: '#s3cret'": "[#s3cret]", "a:\nb: #x": "[]", "a: # set by --set": "[]", `a: ""`: "[]",
	} {
		file, err := yamlfile.Parse("f.yaml", text)
		if err != nil {
			t.Fatal(err)
		}
		got := "[" + file.Root().Entries()[0].Value.Setting() + "]"
		if file.Err() != nil {
			got = file.Err().Error()
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestMistakesGiveThePlaceAndTheFix(t *testing.T) {
	bomb := "name: a\nextra:\n- &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("- &a%d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8))
	}
	for text, want := range map[string]string{
		"name: a\nwrokers: 2":                `f.yaml:2:1: unknown key "wrokers"; did you mean workers?`,
		"name: a\nname: b":                   `f.yaml:2:1: "name" is already given on line 1`,
		"name: a\nNAME: b":                   `f.yaml:2:1: "name" is already given on line 1`,
		"workers: 2":                         "f.yaml:1:1: name is missing",
		"name: a\nworkers: 0":                `f.yaml:2:10: workers must be a whole number from 1 to 64, not "0"`,
		"name: a\norder: partiton":           "did you mean partition?",
		"name: a\nshutdown_timeout: -1":      "f.yaml:2:19: shutdown_timeout must be a length of time",
		"name: {id: 1}":                      "f.yaml:1:7: name must be text, not keys and values; put text that starts with {",
		"name: !paid or due":                 "f.yaml:1:7: name starts with !",
		"name: ! (a > 1)":                    "f.yaml:1:7: name starts with !",
		"name: %brokers%":                    "put a value that starts with %",
		"name: a ? b : c":                    `after "key: |"`,
		`name: "C:\work\map"`:                "in single quotes",
		"name: a\nitems:\n  x: 1\n\ty: 2":    "indent with spaces",
		"name: *hunter2":                     "f.yaml:1:7: an alias names no anchor; put",
		"name: a\n---\nname: b":              "a second YAML document",
		"# nothing":                          "f.yaml is empty",
		"name: &a [*a]":                      "limit of 200",
		bomb:                                 "aliases expand to more than the limit",
		"name: " + strings.Repeat("[", 5000): "limit of 200",
	} {
		_, err := parse(text)
		if fault.KindOf(err) != fault.Load || !strings.Contains(fault.Describe(err), want) {
			t.Errorf("%.40q gave %v; want a load error with %q", text, err, want)
		}
	}
}

func TestReadTakesWindowsFilesAndRefusesHugeOnes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.yaml")
	if err := os.WriteFile(path, []byte("\xef\xbb\xbfname: a\r\nworkers: 2\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := yamlfile.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := walk(file); err != nil || got != "a 2 1s  false" {
		t.Errorf("got %q, %v", got, err)
	}
	if err := os.Truncate(path, 4<<20+1); err != nil {
		t.Fatal(err)
	}
	if _, err := yamlfile.Read(path); fault.KindOf(err) != fault.Load || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("a huge file gave %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("name: a\nitems:\n- &b {x: 1}\n- {<<: [*b], y: !t 3}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse(text); err != nil && (fault.KindOf(err) != fault.Load || !strings.HasPrefix(err.Error(), "f.yaml")) {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
