package xml

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const order = `<?xml version="1.0" encoding="UTF-8"?>
<po:order xmlns:po="urn:example:orders" id="1001" region='emea'>
  <po:customer>C0001</po:customer>
  <po:note>Ring &amp; wait</po:note>
  <po:items>
    <po:item sku="PAL-80"><po:price>12.50</po:price><po:qty>4</po:qty></po:item>
    <po:item sku="STR-12"><po:price>0.05</po:price><po:qty>3</po:qty><po:gift/></po:item>
  </po:items>
</po:order>
`

var pieces = []string{
	"<", "</", ">", "/>", "/", "a", "b1", "x:", ":", "-", ".", "_", " ", "\t", "\n", "\r", "\r\n", "=", `"`, "'", ` k="v"`, ` x:k='v'`,
	"<a>", "</a>", "<x:a", "é", "\xc3", "\uffff", "\ufffd", "\x01", "\x7f", "&amp;", "&gt;", "&apos;", "&lt", "&#10;", "&no;", "&", "]]", "]]>", "@", "`", "[",
	"<![CDATA[", "<!--", "-->", "<?p ", "?>", "<!DOCTYPE a [",
}

func TestTokensAreThoseOfTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), 50, 50).Draw(t, "documents") {
			for _, start := range []string{"", "<a", `<a k="`, "</"} {
				compareTokens(t, start+strings.Join(parts, ""))
			}
		}
	})
}

func FuzzTokens(f *testing.F) {
	f.Add(order)
	f.Add(strings.Join(pieces, ""))
	f.Add("<a b=\"é\tx\" c='&lt;'>x\r\ny\r<![CDATA[<]]></a >")
	f.Fuzz(func(t *testing.T, source string) { compareTokens(t, source) })
}

// compareTokens has one encoding/xml decoder read the whole source, and expects the same tokens, places and error.
func compareTokens(t interface{ Fatalf(string, ...any) }, source string) {
	// We turn a tab or a line end in an attribute into a space, and encoding/xml does not.
	spaced := strings.NewReplacer("\t", " ", "\n", " ")
	var got, want []string
	for ours := (tokenizer{source: source}); ; {
		kind, err := ours.next()
		if err != nil {
			got = append(got, describeError(err, ours.at))
			break
		}
		switch kind {
		case otherToken:
			got = append(got, fmt.Sprint("other ", ours.at))
		case textToken:
			got = append(got, fmt.Sprint("text ", ours.text, ours.at))
		case startToken:
			for _, a := range ours.attributes {
				prefix, local := splitName(a.name)
				got = append(got, fmt.Sprint("attribute ", xml.Name{Space: prefix, Local: local}, spaced.Replace(a.value)))
			}
			got = append(got, fmt.Sprint("start ", ours.text, ours.at))
		}
		if kind == endToken || kind == startToken && ours.empty {
			got = append(got, fmt.Sprint("end ", ours.text, ours.at))
		}
	}
	for judge := xml.NewDecoder(strings.NewReader(source)); ; {
		token, err := judge.RawToken()
		at := int(judge.InputOffset())
		if err != nil {
			want = append(want, describeError(err, at))
			break
		}
		switch token := token.(type) {
		case xml.CharData:
			want = append(want, fmt.Sprint("text ", string(token), at))
		case xml.StartElement:
			for _, a := range token.Attr {
				want = append(want, fmt.Sprint("attribute ", a.Name, spaced.Replace(a.Value)))
			}
			want = append(want, fmt.Sprint("start ", fullName(token.Name), at))
		case xml.EndElement:
			want = append(want, fmt.Sprint("end ", fullName(token.Name), at))
		default:
			want = append(want, fmt.Sprint("other ", at))
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q:\ngot  %q\nwant %q", source, got, want)
	}
}

func describeError(err error, at int) string {
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return fmt.Sprint(syntax.Msg, at) // its line counts from where its decoder began
	}
	return fmt.Sprint(err, errors.Is(err, io.EOF), at)
}

func TestAnOrdinaryDocumentIsReadWithoutAllocating(t *testing.T) {
	p, arena := parsers.New().(*parser), new(record.Arena)
	source := strings.ReplaceAll(order[len(declarationOf([]byte(order))):], "\n", "\r\n")
	allocations := testing.AllocsPerRun(100, func() {
		arena.Reset()
		p.tokenizer = tokenizer{source: source, arena: arena, attributes: p.attributes}
		if _, err := p.document(); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkDecode(b *testing.B) {
	c, _ := New(Options{})
	arena, data := new(record.Arena), []byte(order)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		arena.Reset()
		if _, err := c.Decode(context.Background(), arena, data); err != nil {
			b.Fatal(err)
		}
	}
}
