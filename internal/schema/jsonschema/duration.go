package jsonschema

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

var durationPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^P(\d+W|(\d+Y)?(\d+M)?(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?)$`)
})

// checkDuration asserts "format": "duration". The grammar in RFC 3339 has only whole seconds, but ISO 8601
// allows a fraction, and producers write one: Pydantic does so under this very format, as in PT1.5S.
func checkDuration(value any) error {
	text, ok := value.(string)
	if !ok {
		return nil
	}
	if text == "P" || strings.HasSuffix(text, "T") || !durationPattern().MatchString(text) {
		return errors.New("expected an ISO 8601 duration such as P3D, PT1H30M or PT1.5S")
	}
	return nil
}
