package avro

import (
	"math"
	"math/big"
	"strconv"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/schema/datum"
)

// loss is how much a float or a double changes a number, from least to most.
type loss uint8

const (
	exact loss = iota
	// narrowed is 0.1 in a float. Java reads it back as 0.1, but Python as 0.10000000149011612.
	narrowed
	roundedToDouble
	roundedToFloat
)

// lossOf compares v with f, the nearest float of 32 or 64 bits.
func lossOf(v record.Value, f float64, bits int) loss {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return exact
	}
	given, ok := datum.Decimal(v)
	switch {
	case ok && readsBack(given, f, bits) && readsBack(given, f, 64):
		return exact
	case ok && readsBack(given, f, bits):
		return narrowed
	case bits == 64:
		return roundedToDouble
	}
	return roundedToFloat
}

// readsBack reports whether f is printed as the given number. A whole number must also be f's true value.
func readsBack(given decimal.Decimal, f float64, bits int) bool {
	printed, err := decimal.NewFromString(strconv.FormatFloat(f, 'e', -1, bits))
	if err != nil || !printed.Equal(given) {
		return false
	}
	return !given.IsInteger() || given.Rat().Cmp(new(big.Rat).SetFloat64(f)) == 0
}
