package jsonschema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

func compiled(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := Compile("s.json", map[string]string{"s.json": text})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}

func get(s *Schema, text string) error {
	_, err := s.Decode(new(record.Arena), quote(text), datum.Style{})
	return err
}

func TestPatternsAreThoseOfECMA262(t *testing.T) {
	for _, c := range []struct{ pattern, good, bad string }{
		{`^(?!\s*$).+`, "abc", " \u00a0"},
		{`^[\u0020-\u007e]+$`, "abc", "é"},
		{`^(a|b)\1$`, "aa", "ab"},
		{`(?<=EUR )\d+$`, "EUR 12", "USD 12"},
		{`^\d+$`, "12", "١٢"},
		{`^abc$`, "abc", "abc\n"},
		{`^.$`, "📦", "ab"},
		{`^\p{Letter}+$`, "Möbel", "p{Letter}"},
		{`^\d+\-\_[\w-.]$`, "1-_.", "1-_!"},
		{`^\p{L}+\-\d$`, "Möbel-1", "p{L}-1"},
		{`\A\Qa.b\E\z`, "a.b", "axb"},
		{`^[[:alpha:]]+[_[:digit:]]$`, "abc1", "a]1"},
		{`^(?P<year>\d{4})$`, "2026", "2026\n"},
		{`(?i)^eur$`, "EUR", "USD"},
		{`^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==)?$`, strings.Repeat("abcd", 100_000), "abc"},
	} {
		s := compiled(t, fmt.Sprintf(`{"pattern":%s}`, quote(c.pattern)))
		if err := get(s, c.good); err != nil {
			t.Errorf("%s refuses %.20q: %v", c.pattern, c.good, err)
		}
		if err := get(s, c.bad); err == nil || !strings.Contains(err.Error(), "does not match") {
			t.Errorf("%s on %q: %v", c.pattern, c.bad, err)
		}
	}
	for _, refused := range []string{"(a", "[a-z&&[^x]]"} {
		if _, err := Compile("s.json", map[string]string{"s.json": `{"pattern":"` + refused + `"}`}); err == nil {
			t.Errorf("%s was compiled", refused)
		}
	}
}

func TestAMatchWithoutEndIsAnErrorEvenUnderNot(t *testing.T) {
	s := compiled(t, `{"not":{"pattern":"^(a|aa)+\\1$"}}`)
	if err := get(s, strings.Repeat("a", 200)+"!"); err == nil || !strings.Contains(err.Error(), "simplify the pattern") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAPutAssertsFormats(t *testing.T) {
	drafts := []string{
		"", `"$schema":"http://json-schema.org/draft-04/schema#",`,
		`"$schema":"https://json-schema.org/draft/2019-09/schema",`, `"$schema":"https://json-schema.org/draft/2020-12/schema",`,
	}
	for _, draft := range drafts {
		for _, c := range []struct{ format, good, bad string }{
			{"date", "2024-02-29", "2026-13-45"},
			{"date-time", "2026-01-02T03:04:05Z", "2026-01-02T03:04:05"},
			{"time", "03:04:05+01:00", "25:00:00Z"},
			{"duration", "PT1.5S", "PT1.S"},
			{"duration", "P1Y2M3DT4H5M6S", "P1DT"},
			{"duration", "P2W", "P"},
			{"duration", "PT1H30S", "PT1.5H30S"},
			{"uuid", "123e4567-e89b-12d3-a456-426614174000", "A-1001"},
			{"email", "a@example.com", "a"},
			{"regex", "(?!a)", "(a"},
		} {
			s := compiled(t, `{`+draft+`"allOf":[{"$ref":"#/definitions/v"}],"definitions":{"v":{"format":"`+c.format+`"}}}`)
			_, ruleErr := s.Encode(nil, record.NewText(c.bad), datum.Style{})
			if ruleErr == nil || s.Check(new(record.Arena), quote(c.bad)) == nil {
				t.Errorf("%s a PUT takes %q as a %s", draft, c.bad, c.format)
			}
			if err := s.Check(new(record.Arena), quote(c.good)); err != nil {
				t.Errorf("%s a PUT refuses %q: %v", draft, c.good, err)
			}
			if err := get(s, c.bad); err != nil {
				t.Errorf("%s a GET refuses %q: %v", draft, c.bad, err)
			}
		}
	}
}

func TestAGetTakesWhatOnlyItsFormatTellsApart(t *testing.T) {
	s := compiled(t, `{"oneOf":[{"format":"date"},{"format":"date-time"}]}`)
	if err := get(s, "2026-01-02"); err != nil {
		t.Error(err)
	}
	if get(s, "soon") == nil {
		t.Error("a GET takes what fits under neither reading")
	}
}
