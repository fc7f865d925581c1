package control

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync/atomic"

	"kafka-adapter/internal/controlapi"
)

// guard decides who is served.
type guard struct {
	// digest is the token's, or nil. Comparing digests hides even its length.
	digest  atomic.Pointer[[sha256.Size]byte]
	origins http.CrossOriginProtection
}

// setToken reports whether the token has changed.
func (g *guard) setToken(token string) bool {
	if token == "" {
		return g.digest.Swap(nil) != nil
	}
	digest := sha256.Sum256([]byte(token))
	old := g.digest.Swap(&digest)
	return old == nil || *old != digest
}

// protect hands a request that lacks only the token to stranger.
func (g *guard) protect(next, stranger http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch digest := g.digest.Load(); {
		case digest == nil && !controlapi.IsLoopback(r.Host):
			// A web site can point its own name at 127.0.0.1, and is then of the same origin.
			refuse(w, http.StatusForbidden, "without a token, this launcher answers only as localhost or a loopback address")
		case g.origins.Check(r) != nil:
			refuse(w, http.StatusForbidden, "changes from another origin are refused")
		case digest != nil && !carries(r, digest):
			w.Header().Set("WWW-Authenticate", `Bearer realm="kafka-adapter"`)
			stranger.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func carries(r *http.Request, digest *[sha256.Size]byte) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(given[:], digest[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

func askForToken(w http.ResponseWriter, _ *http.Request) {
	refuse(w, http.StatusUnauthorized, "the token is missing or wrong")
}

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Cache-Control", "no-store")
		h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}
