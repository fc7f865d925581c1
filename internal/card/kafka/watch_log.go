package kafka

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafka-adapter/internal/logpos"
	"kafka-adapter/internal/work"
)

// describePartitions words a claim as "orders:0..3,7 refunds:0".
func describePartitions(starts work.Offsets) string {
	byTopic := logpos.ByTopic(logpos.Sorted(starts))
	if len(byTopic) == 0 {
		return "none"
	}
	var words []string
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		words = append(words, topic+":"+describeRanges(byTopic[topic]))
	}
	return strings.Join(words, " ")
}

func describeRanges(numbers []int32) string {
	var ranges []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[n-1]+1 {
			n++
		}
		if n == 1 {
			ranges = append(ranges, fmt.Sprint(numbers[0]))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d..%d", numbers[0], numbers[n-1]))
		}
		numbers = numbers[n:]
	}
	return strings.Join(ranges, ",")
}
