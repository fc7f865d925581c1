package controlapi_test

import (
	"strings"
	"testing"

	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
)

func TestWhatMayBeListenedOn(t *testing.T) {
	const token = "open-sesame"
	for want, all := range map[string][][2]string{
		"": {
			{"5015"}, {" localhost:5015 "}, {"[::1]:5015"}, {"127.0.0.2:0"},
			{":5015", token}, {"billing.example:5015", token},
		},
		"needs a token":  {{":5015"}, {"0.0.0.0:5015"}, {"[::]:5015"}, {"192.0.2.1:5015"}, {"localhost.example:5015"}},
		"not an address": {{}, {"localhost"}, {"localhost:70000"}, {"http://localhost:5015"}, {"::1"}, {"true"}},
		"cannot carry":   {{"5015", token + " x"}, {"5015", token + "ä"}},
	} {
		for _, given := range all {
			_, err := controlapi.ListenAddress(given[0], given[1])
			if (err == nil) != (want == "") {
				t.Errorf("%q: %v; want %q", given, err, want)
			} else if err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(fault.Describe(err), token)) {
				t.Errorf("%q: %v; want %q, and no token", given, err, want)
			}
		}
	}
}
