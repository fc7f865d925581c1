package jaas

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReadsOptions(t *testing.T) {
	type options = map[string]string
	for name, c := range map[string]struct {
		text string
		want options
	}{
		"inline":           {`a.M required user="x" password='y';`, options{"user": "x", "password": "y"}},
		"bare words":       {`a.M REQUIRED on = true path=/etc/a.keytab p=k/h@R;`, options{"on": "true", "path": "/etc/a.keytab", "p": "k/h@R"}},
		"escapes":          {`a.M required p="a\"b\\c\td\101\7x\400\q";`, options{"p": "a\"b\\c\tdA\ax 0q"}},
		"marks in a quote": {`a.M required p="//a;/*b*/{'}=#" q='"';`, options{"p": "//a;/*b*/{'}=#", "q": `"`}},
		"empty value":      {`a.M required p="";`, options{"p": ""}},
		"last one wins":    {`a.M required p="1" p="2";`, options{"p": "2"}},
		"no semicolons":    {`KafkaClient { a.M required p="1" }`, options{"p": "1"}},
		"pasted":           {"a.M\u00a0required \\\n p=“a b”;", options{"p": "a b"}},
		"comments": {"// top\n# hash\nKafkaClient /* x\n y */ {\n a.M required // p=\"no\"\n p=yes//tail\n q=#1;\n};",
			options{"p": "yes", "q": "#1"}},
		"sections": {`KafkaServer { a.M required p="server"; }; Empty {}; "KafkaClient" { a.M required p="client"; }; Client { b.M optional; };`,
			options{"p": "client"}},
	} {
		t.Run(name, func(t *testing.T) {
			modules, err := ClientModules(c.text)
			if err != nil || len(modules) != 1 || modules[0].Class != "a.M" {
				t.Fatalf("got %v, %v", modules, err)
			}
			if diff := cmp.Diff(c.want, modules[0].Options); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestErrorsGiveTheLineAndNoText(t *testing.T) {
	for text, want := range map[string]string{
		"a.M required\np=\"hunter2;\nq=\"x\";":                   "line 2: the quotation is not closed",
		`a.M required p="hun"hunter2"";`:                         `line 1: expected name="value"`,
		"a.M required\n\np=hunter2=;":                            "line 3: expected ; after the last option",
		`a.M p="hunter2";`:                                       `line 1: expected "required"`,
		`a.M required p=;`:                                       "line 1: expected a value",
		"a.M required; /* hunter2":                               "line 1: the comment is not closed",
		"a.M required u=https://hunter2;":                        "line 1: a URL needs quotation marks",
		"KafkaClient {\na.M required p=\"hunter2\";\n\n":         "line 2: expected };",
		"KafkaClient {a required;};\nKafkaClient {a required;};": "line 2: a second KafkaClient",
		`KafkaServer { a.M required p="hunter2"; };`:             "no KafkaClient section",
		"": "no KafkaClient section",
	} {
		_, err := ClientModules(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestExpand(t *testing.T) {
	home, _ := os.UserHomeDir()
	module := Module{Options: map[string]string{"a": "${user.home}${/}k", "b": "$x${{y}}${z"}}
	if err := module.Expand(); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"a": home + string(os.PathSeparator) + "k", "b": "$x${{y}}${z"}
	if diff := cmp.Diff(want, module.Options); diff != "" {
		t.Error(diff)
	}
	unknown := Module{Options: map[string]string{"password": "a${hunter2}"}}
	if err := unknown.Expand(); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("an unknown property gave %v", err)
	}
}

// FuzzClientModules checks that whatever is read can be written out and read back the same.
func FuzzClientModules(f *testing.F) {
	f.Add(`KafkaClient { a.M required user="x" password='y\101' on=true; /* c */ }; // end`)
	f.Add("a.M optional \\\n p=“q” # r\n;")
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	f.Fuzz(func(t *testing.T, text string) {
		modules, err := ClientModules(strings.ToValidUTF8(text, "?"))
		if err != nil {
			var syntax *SyntaxError
			if !errors.Is(err, ErrNoClient) && (!errors.As(err, &syntax) || syntax.Line > strings.Count(text, "\n")+1) {
				t.Fatalf("an error without its place: %v", err)
			}
			return
		}
		var written strings.Builder
		for i, module := range modules {
			modules[i].Line = 1
			fmt.Fprintf(&written, `"%s" required`, escape(module.Class))
			for name, value := range module.Options {
				fmt.Fprintf(&written, ` "%s"="%s"`, escape(name), escape(value))
			}
			written.WriteString(";")
		}
		again, err := ClientModules("KafkaClient {" + written.String() + "};")
		if diff := cmp.Diff(modules, again); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}
