package engine

import (
	"testing"

	"kafka-adapter/internal/test/testkit"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// However the other partitions fill up and drain, the sum is bounded, and one
// that holds nothing is admitted.
func TestStuckPartitionsCannotTakeTheWholeBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 1000
		held := make([]int64, rapid.IntRange(1, 20).Draw(t, "others"))
		b := budget{size: size}
		b.shareAmong(len(held) + 1)
		for _, p := range rapid.SliceOfN(rapid.IntRange(0, len(held)-1), 1, 100).Draw(t, "turns") {
			if rapid.IntRange(0, 9).Draw(t, "luck") == 0 {
				b.used, held[p] = b.used-held[p], 0
			}
			committing := rapid.Int64Range(0, held[p]).Draw(t, "committing")
			for b.allows(held[p], committing) {
				b.used++
				held[p]++
			}
			if b.used >= 2*size || !b.allows(0, 0) {
				t.Fatalf("the others hold %v", held)
			}
		}
	})
}
