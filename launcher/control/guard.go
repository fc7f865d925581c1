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
	access  atomic.Pointer[access]
	origins http.CrossOriginProtection
}

// access is the token that callers need.
type access struct {
	// digest is the token's, and zero if there is none. Comparing digests hides even its length.
	digest [sha256.Size]byte
	// configured is false for a launcher's own token, without which one may still look at figures.
	configured bool
}

func newAccess(token string, configured bool) *access {
	if token == "" {
		return &access{}
	}
	return &access{digest: sha256.Sum256([]byte(token)), configured: configured}
}

// set reports whether the token has changed.
func (g *guard) set(next *access) bool {
	old := g.access.Swap(next)
	return old == nil || *old != *next
}

// protect hands a request with the token to operator. One without goes to
// onlooker, or to stranger if the token is a configured one.
func (g *guard) protect(operator, onlooker, stranger http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch access := g.access.Load(); {
		case !access.configured && !controlapi.IsLoopback(r.Host):
			// A web site can point its own name at 127.0.0.1, and is then of the same origin.
			refuse(w, http.StatusForbidden, "without a configured token, this launcher answers only as localhost or a loopback address")
		case g.origins.Check(r) != nil:
			refuse(w, http.StatusForbidden, "changes from another origin are refused")
		case access.admits(r):
			operator.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="kafka-adapter"`)
			if access.configured {
				stranger.ServeHTTP(w, r)
			} else {
				onlooker.ServeHTTP(w, r)
			}
		}
	})
}

func (a *access) admits(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(given[:], a.digest[:]) == 1 && strings.EqualFold(scheme, "Bearer")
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
