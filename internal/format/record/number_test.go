package record_test

import (
	"math"
	"testing"

	"github.com/shopspring/decimal"

	"kafka-adapter/internal/format/record"
)

func TestNumbersOfEveryLengthAndScaleAreSpelled(t *testing.T) {
	coefficients := []int64{math.MaxInt64, math.MinInt64}
	for exponent := range record.MaxScale + 1 {
		power := record.PowerOfTen(exponent)
		coefficients = append(coefficients, power, power-1, -power, 1-power)
	}
	for bit := range 63 {
		coefficients = append(coefficients, 1<<bit, 1<<bit-1)
	}
	for _, coefficient := range coefficients {
		for scale := range int32(record.MaxScale + 1) {
			got := string(record.AppendNumber([]byte("="), record.NewScaled(coefficient, scale)))
			if want := "=" + decimal.New(coefficient, -scale).StringFixed(scale); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}
