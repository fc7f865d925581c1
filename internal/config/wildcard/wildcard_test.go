package wildcard_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/config/wildcard"
)

func asRegexp(pattern string) *regexp.Regexp {
	return regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".", ".", `\.`).Replace(pattern) + "$")
}

// Two patterns of up to four characters that share a name share one of up to eight, so trying all of those is a proof.
func TestMatchAndOverlapAgreeWithRegularExpressions(t *testing.T) {
	names := []string{""}
	for i := 0; len(names[i]) < 8; i++ {
		names = append(names, names[i]+"a", names[i]+".")
	}
	random := rand.New(rand.NewPCG(1, 2))
	pattern := func() string {
		text := make([]byte, 1+random.IntN(4))
		for i := range text {
			text[i] = "a.*?"[random.IntN(4)]
		}
		return string(text)
	}
	for range 300 {
		a, b := pattern(), pattern()
		judgeA, judgeB := asRegexp(a), asRegexp(b)
		shared := false
		for _, name := range names {
			want := judgeA.MatchString(name)
			if wildcard.Match(a, name) != want {
				t.Fatalf("Match(%q, %q) is not %v", a, name, want)
			}
			shared = shared || want && judgeB.MatchString(name)
		}
		if wildcard.Overlap(a, b) != shared {
			t.Fatalf("Overlap(%q, %q) is not %v", a, b, shared)
		}
		if example := wildcard.Example(a); wildcard.In(example) || !judgeA.MatchString(example) {
			t.Fatalf("%q is no example of %q", example, a)
		}
	}
}

func TestNearestFindsWhatAPatternMayHaveMeant(t *testing.T) {
	names := []string{"audit", "eu.invoices", "orders-eu", "orders-us"}
	for pattern, want := range map[string][]string{
		"orders.*":   {"orders-eu", "orders-us"},
		"ORDERS-*":   {"orders-eu", "orders-us"},
		"orders-?":   {"orders-eu", "orders-us"},
		"audit.*":    {"audit"},
		"*.invocies": {"eu.invoices"},
		"payments*":  {},
		"?":          {},
	} {
		if got := wildcard.Nearest(pattern, names); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}
