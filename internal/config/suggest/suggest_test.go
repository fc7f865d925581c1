package suggest_test

import (
	"slices"
	"testing"

	"kafka-adapter/internal/config/suggest"
)

func TestNearest(t *testing.T) {
	names := []string{"CID", "GID", "TID", "orders", "orders-failed", "invoices-eu", "invoices-us"}
	for word, want := range map[string][]string{
		"gdi":      {"GID"},
		"XID":      {"CID", "GID", "TID"},
		"ORDERS":   {"orders"},
		"odrers":   {"orders"},
		"order":    {"orders"},
		"invoices": {"invoices-eu", "invoices-us"},
		"refunds":  nil,
		"":         nil,
	} {
		if got := suggest.Nearest(word, names); !slices.Equal(got, want) {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
