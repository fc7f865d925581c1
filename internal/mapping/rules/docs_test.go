package rules_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping/rules"
)

func manual(t *testing.T) string {
	text, err := os.ReadFile("../../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryFunctionIsDocumentedAndTested(t *testing.T) {
	page, tested := manual(t), strings.Join(likeExpr, "\n")+" GET( PUT( DBLOOKUP( DBQUERY( VALID( FAIL( LASTERRORCODE( LASTERRORMSG( resource( next( remember( recall("
	for _, test := range results {
		tested += "\n" + test[0]
	}
	for _, name := range rules.Listed() {
		called := regexp.MustCompile(`\b` + name + `\(`)
		if !called.MatchString(page) {
			t.Errorf("the manual lacks %s", name)
		}
		if !called.MatchString(tested) {
			t.Errorf("no test calls %s", name)
		}
	}
}

func TestTheExamplesInTheManual(t *testing.T) {
	examples := regexp.MustCompile("`([^`]+)` → `([^`]+)`").FindAllStringSubmatch(manual(t), -1)
	if len(examples) == 0 {
		t.Fatal("found no examples")
	}
	for _, example := range examples {
		if got, err := evaluate(example[1], record.Value{}, nil); err != nil || got != example[2] {
			t.Errorf("%s: got %s, %v; the manual says %s", example[1], got, err, example[2])
		}
	}
}
