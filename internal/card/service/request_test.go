package service

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func FuzzAValueStaysInItsPlace(f *testing.F) {
	for _, seed := range []string{"7", "a/b", "..", "%2e%2e", "@other", "?x=1&y", "#", "\r\n", "a/../.."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		to, err := fill([]string{"/orders/", "/lines?q=", ""}, []string{value, value})
		if err != nil {
			return
		}
		address, err := url.Parse("http://localhost/api" + to.path)
		if err != nil || address.Host != "localhost" || strings.Count(address.EscapedPath(), "/") != 4 ||
			!strings.HasPrefix(path.Clean(address.Path), "/api/orders/") || len(address.Query()) != 1 || address.Query().Get("q") != value {
			t.Errorf("%q gave %s: %v", value, to.path, err)
		}
	})
}

func TestRetryAfterIsReadWithinItsCap(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-3": 0, "NaN": 0, "2": 2 * time.Second, "86400": maxRetryAfter, "1e999": maxRetryAfter,
		"Sun, 01 Mar 2026 08:00:30 GMT": 30 * time.Second, "Sun, 01 Mar 2026 07:00:00 GMT": 0,
	} {
		if got := retryAfter(http.Header{"Retry-After": {text}, "Date": {"Sun, 01 Mar 2026 08:00:00 GMT"}}); got != want {
			t.Errorf("%q is %s", text, got)
		}
	}
}

func TestTheGateKeepsToTheRateAndToAHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := new(gates).of(&service{settings: settings{rate: 1}}), time.Now()
		passed := make(chan time.Duration)
		for range 10 {
			go func() {
				_ = g.pass(t.Context())
				passed <- time.Since(began)
			}()
		}
		next := <-passed + time.Minute
		g.hold(time.Minute)
		for range 9 {
			at := <-passed
			if at < next {
				t.Errorf("a request passed at %s, before %s", at, next)
			}
			next = at + time.Second
		}
	})
}
