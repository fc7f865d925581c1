package secured

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	audience = "kafka"
	issuer   = "test-issuer"
)

var encode = base64.RawURLEncoding.EncodeToString

var signingKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // fails only for an invalid size
	return key
})

// TokenHeader is how every token starts, for tests to search output for.
var TokenHeader = encode([]byte(`{"alg":"RS256","kid":"test"}`))

// Token returns a JWT that the secured broker accepts.
func Token(subject string, life time.Duration) string {
	now := time.Now()
	claims := fmt.Sprintf(`{"sub":%q,"aud":%q,"iss":%q,"scope":"kafka","iat":%d,"exp":%d,"jti":%q}`,
		subject, audience, issuer, now.Unix(), now.Add(life).Unix(), rand.Text())
	signed := TokenHeader + "." + encode([]byte(claims))
	digest := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, signingKey(), crypto.SHA256, digest[:]) // the digest fits the key
	return signed + "." + encode(signature)
}

func keySet() string {
	return fmt.Sprintf(`{"keys":[{"kty":"RSA","kid":"test","alg":"RS256","use":"sig","e":"AQAB","n":%q}]}`, encode(signingKey().N.Bytes()))
}

// TokenServer grants a token to any client that knows ClientSecret.
type TokenServer struct {
	URL string
	// Down makes it answer 503.
	Down            atomic.Bool
	Issued, Refused atomic.Int64
	// Scope is what the last request asked for.
	Scope atomic.Pointer[string]
	life  time.Duration
}

// StartTokenServer serves until the test ends, over TLS unless config is nil.
func StartTokenServer(t testing.TB, life time.Duration, config *tls.Config) *TokenServer {
	s := &TokenServer{life: life}
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.grant))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = config
	if config != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	s.URL = server.URL + "/token"
	return s
}

func (s *TokenServer) grant(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	scope := r.FormValue("scope")
	s.Scope.Store(&scope)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case s.Down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case secret != ClientSecret || r.FormValue("grant_type") != "client_credentials":
		s.Refused.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
		// As careless as some real servers.
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, "bad secret "+secret+r.FormValue("client_secret"))
	default:
		s.Issued.Add(1)
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%d}`, Token(id, s.life), s.life/time.Second)
	}
}
