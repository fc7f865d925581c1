package launch_test

import (
	"strings"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/launch"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher/control"
)

func TestListenAndToken(t *testing.T) {
	t.Setenv("TEST_TOKEN", "hunter2\r\n")
	for _, c := range []struct {
		text    string
		options launch.Options
		want    control.Settings
	}{
		{text: ""},
		{text: "listen: 5015", want: control.Settings{Listen: "5015"}},
		{"listen: :5015\ntoken: '%env:TEST_TOKEN%'", launch.Options{Token: "other"}, control.Settings{Listen: ":5015", Token: "hunter2"}},
		{"listen: :5015", launch.Options{Token: "other"}, control.Settings{Listen: ":5015", Token: "other"}},
		{"listen: localhost:%port%", launch.Options{Resources: commands.Resources{"port": "1"}}, control.Settings{Listen: "localhost:1"}},
		{"listen: 5015\ntoken: x", launch.Options{Listen: "5016"}, control.Settings{Listen: "5016", Token: "x"}},
	} {
		file, _, err := load(t, c.text+full, c.options)
		if err != nil || file.Control != c.want {
			t.Errorf("%q: %+v, %v; want %+v", c.text, file, err, c.want)
		}
	}
}

func TestMistakesInListenAndToken(t *testing.T) {
	t.Setenv("TEST_TOKEN", "")
	for text, want := range map[string]string{
		"listen: 0.0.0.0:5015":                    "needs a token",
		"listen: localhost":                       "not an address",
		"token: hunter2":                          "add listen",
		"listen: 5015\ntoken: '%env:TEST_TOKEN%'": "the token is empty",
		"listen: 5015\ntoken: '%env:TEST_UNSET%'": "not set",
		"listen: 5015\ntoken: hunter2 too":        "has a space",
		"listen: 5015\ntoken: a%hunter2%b":        "undefined resource",
		"listen: 5015\ntoken: [hunter2]":          "token",
	} {
		_, _, err := load(t, text+full, launch.Options{})
		if fault.KindOf(err) != fault.Load || !strings.Contains(err.Error(), want) || strings.Contains(fault.Describe(err), "hunter2") {
			t.Errorf("%q: %v; want %q, and no token", text, err, want)
		}
	}
}
