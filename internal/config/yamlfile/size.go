package yamlfile

import (
	"strconv"
	"strings"
)

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// Size reads a number of bytes, such as 100MB, or returns 0 if there is none. The key is for the error.
func (v Value) Size(key string) int64 {
	if !v.Present() {
		return 0
	}
	text := strings.ToLower(strings.TrimSpace(v.Text()))
	digits := strings.TrimRight(text, "kmgtib")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	size := number * sizeUnits[text[len(digits):]]
	if err == nil && size >= 1 && size <= 1<<60 {
		return int64(size)
	}
	v.Fail("%s must be a number of bytes such as 500kB, 100MB or 1GiB, not %q", key, v.Text())
	return 0
}
