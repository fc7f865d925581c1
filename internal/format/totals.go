package format

import (
	"encoding/json"

	"github.com/shopspring/decimal"
)

// Totals are sums over records, in the order in which their card names them. Nil is all zero.
// No method changes its receiver, so copies may share their memory.
type Totals []decimal.Decimal

// At returns total i.
func (t Totals) At(i int) decimal.Decimal {
	if i >= len(t) {
		return decimal.New(0, 0)
	}
	return t[i]
}

// Plus returns the sums of both.
func (t Totals) Plus(other Totals) Totals { return t.combine(other, decimal.Decimal.Add) }

// Minus returns the sums without other's share.
func (t Totals) Minus(other Totals) Totals { return t.combine(other, decimal.Decimal.Sub) }

func (t Totals) combine(other Totals, operation func(a, b decimal.Decimal) decimal.Decimal) Totals {
	if len(other) == 0 {
		return t
	}
	result := make(Totals, max(len(t), len(other)))
	for i := range result {
		result[i] = operation(t.At(i), other.At(i))
	}
	return result
}

// Spell returns total i with all its decimal places, so that 10.50 keeps its zero.
func (t Totals) Spell(i int) string { return t.At(i).StringFixed(max(-t.At(i).Exponent(), 0)) }

// MarshalJSON keeps the decimal places.
func (t Totals) MarshalJSON() ([]byte, error) {
	spelled := make([]string, len(t))
	for i := range t {
		spelled[i] = t.Spell(i)
	}
	return json.Marshal(spelled)
}
