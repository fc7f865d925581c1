package commands_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"kafka-adapter/commands"
	"kafka-adapter/internal/cli/cmdline"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "300") // only a default: the command line is parsed later
	testkit.Main(m)
}

// awkward makes text of the pieces that mean something to the parser.
var awkward = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"a", "7", " ", "\n", `"`, "'", "-", "-TID", "=", ",", ":", ".", "..", "/", `\`, "@", "#", "ä", "%", "%r%", "%env:PATH%", "*", "“", "\x00"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
})

func TestOrderCaseAndSpacingMeanNothing(t *testing.T) {
	written := []string{"SRV a,b", "TP orders:1-5", "GID Billing", "QTY 5", "LSN 0", "SYNC", "T", "HDR 3", "AP client.id=x", "LMC 2"}
	want := consumer(t, "-"+strings.Join(written, " -"), none)
	rapid.Check(t, func(t *rapid.T) {
		pick := func(among ...string) string { return rapid.SampledFrom(among).Draw(t, "form") }
		space := func() string { return pick(" ", "\t", "\r\n", "\u00a0", "  \\\n") }
		var text strings.Builder
		for _, command := range rapid.Permutation(written).Draw(t, "order") {
			name, value, hasValue := strings.Cut(command, " ")
			text.WriteString(space() + pick("-", "–", "—") + pick(name, strings.ToLower(name)))
			if hasValue {
				text.WriteString(space() + fmt.Sprintf(pick("%s", `"%s"`, "'%s'", "“%s”"), value))
			}
		}
		if got, err := commands.ParseConsumer(text.String(), none); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: %+v, %v", text.String(), got, err)
		}
	})
}

func TestAnyShellWordStaysOneValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := "k" + strings.NewReplacer("\x00", "", "“", "").Replace(awkward.Draw(t, "key"))
		text, err := cmdline.CommandString([]string{"-SRV", "a", "-KEY", strings.ReplaceAll(key, "%", "%%"), "-TP", "orders"})
		if err != nil {
			t.Fatal(err)
		}
		if p, err := commands.ParseProducer(text, none); err != nil || string(p.Key) != key {
			t.Fatalf("%q: %+v, %v", text, p, err)
		}
	})
}

func TestAComputedPieceChangesOnlyItsOwnValue(t *testing.T) {
	const text = "-SRV localhost -TP t-{} -KEY '<{}>' -H h={} -ACKFILE out/{}"
	parsed, plain := template(t, text, put), producer(t, strings.ReplaceAll(text, "{}", "x"), none)
	rapid.Check(t, func(t *rapid.T) {
		values := []string{"x", "x", "x", "x"}
		changed := rapid.IntRange(0, 3).Draw(t, "hole")
		values[changed] = awkward.Draw(t, "value")
		p, err := parsed.Producer(values)
		anythingFits := changed == 1 || changed == 2
		if err != nil {
			if anythingFits || fault.KindOf(err) != fault.BadOutput {
				t.Fatal(err)
			}
			return
		}
		ok := reflect.DeepEqual(p.Topics, []commands.Topic{whole("t-" + values[0])}) &&
			string(p.Key) == "<"+values[1]+">" && len(p.Headers) == 1 && string(p.Headers[0].Value) == values[2] &&
			filepath.Dir(filepath.Clean(p.AckFile)) == "out" && p.Connection == plain.Connection && p.Delivery == plain.Delivery
		if !ok {
			t.Fatalf("%q made %+v", values, p)
		}
	})
}

// storeAsJava escapes a value as Properties.store does, and may fold the line after any character.
func storeAsJava(t *rapid.T, value string) string {
	var out strings.Builder
	for _, r := range value {
		switch {
		case strings.ContainsRune(`\=:#! `, r):
			out.WriteString(`\` + string(r))
		case r < ' ' || r > '~':
			for _, unit := range utf16.Encode([]rune{r}) {
				fmt.Fprintf(&out, `\u%04X`, unit)
			}
		default:
			out.WriteRune(r)
		}
		out.WriteString(rapid.SampledFrom([]string{"", "", "\\\n   ", "\\\r\n\t"}).Draw(t, "fold"))
	}
	return out.String()
}

func TestWhatJavaStoresReadsBack(t *testing.T) {
	o := inFolder(t)
	rapid.Check(t, func(t *rapid.T) {
		password := "<" + awkward.Draw(t, "awkward") + rapid.String().Draw(t, "any") + ">"
		password = strings.ReplaceAll(password, "\x00", "")
		if err := os.WriteFile(filepath.Join(o.Dir, "p"), []byte("sasl.password="+storeAsJava(t, password)), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := commands.ParseConsumer(base+"-SP SASL_SSL -APF p", o)
		if err != nil || string(c.Connection.Security.Password) != password {
			t.Fatalf("%q: %+v, %v", password, c, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for line := range strings.Lines(readFile(f, "testdata/commands.txt")) {
		f.Add(line[12:], "eu")
	}
	f.Add("-SRV %r% -TP t-{}:{} -H a={} -ACKFILE out/{} -AP client.id='%%{}'", "1")
	f.Fuzz(func(t *testing.T, text, value string) {
		if upper := strings.ToUpper(text + value); strings.Contains(upper, "FILE:") || strings.Contains(upper, "APF") || strings.Contains(upper, "ESFILE") {
			t.Skip("it would read a file of the fuzzer's choosing")
		}
		o := commands.Options{Resources: commands.Resources{"r": value}}
		if _, err := commands.Explain(text, commands.EitherSide, o); err != nil && fault.KindOf(err) != fault.Usage {
			t.Errorf("not a usage error: %v", err)
		}
		literals := strings.Split(text, "{}")
		parsed, err := commands.ParseTemplate(literals, put, none)
		if err != nil {
			return
		}
		values := make([]string, len(literals)-1)
		for i := range values {
			values[i] = value
		}
		if p, err := parsed.Producer(values); err != nil && fault.KindOf(err) != fault.BadOutput {
			t.Errorf("not the message's fault: %v", err)
		} else if err == nil && len(p.Topics) > 1 && p.CatchUp == "" {
			t.Errorf("a second topic: %v", p.Topics)
		}
	})
}

func FuzzFiles(f *testing.F) {
	f.Add(readFile(f, "testdata/client.properties"))
	f.Add("resources:\n  a: &x 'b'\n  c: *x\n")
	f.Add("\\\n=\\u12\n\\")
	path := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, propertiesErr := commands.Explain(base+"-APF file", get, commands.Options{Dir: filepath.Dir(path)})
		_, resourcesErr := commands.LoadResources(path)
		for _, err := range []error{propertiesErr, resourcesErr} {
			if err != nil && fault.KindOf(err) != fault.Usage {
				t.Errorf("not a usage error: %v", err)
			}
		}
	})
}
