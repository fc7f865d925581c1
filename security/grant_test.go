package security_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/youmark/pkcs8"

	"kafka-adapter/internal/test/kafkatest/secured"
	"kafka-adapter/security"
)

const granted = "OAUTHBEARER n,,\x01auth=Bearer granted\x01"

// issuer answers as Google's local token server does, and passes on each form with its Basic login.
func issuer(t *testing.T, status int) (address string, requests chan url.Values) {
	requests = make(chan url.Values, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			t.Error(err)
		}
		if id, secret, ok := r.BasicAuth(); ok {
			r.PostForm.Set("Basic", id+":"+secret)
		}
		requests <- r.PostForm
		w.WriteHeader(status)
		fmt.Fprint(w, `{"access_token":"granted","token_type":"Bearer","expires_in":3598.731642}`)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestGrants(t *testing.T) {
	const client = `oauth.client.id="app" oauth.client.secret="a+b" `
	stored := secured.File(t, "token", "stored\n")
	for _, c := range []struct {
		settings      security.Settings
		options, want string
	}{
		{options: client, want: "Basic=app:a%2Bb&grant_type=client_credentials"},
		{security.Settings{OAuthUnencoded: true}, client, "Basic=app:a+b&grant_type=client_credentials"},
		{options: client + `oauth.client.assertion="unused"`, want: "Basic=app:a%2Bb&grant_type=client_credentials"},
		{security.Settings{OAuthSecretInBody: true}, client, "client_id=app&client_secret=a+b&grant_type=client_credentials"},
		{options: `grant_type="urn:ibm:params:oauth:grant-type:apikey" apikey="k"`, want: "apikey=k&grant_type=urn:ibm:params:oauth:grant-type:apikey"},
		{
			options: client + `oauth.password.grant.username="ann" oauth.password.grant.password="p" oauth.audience="kafka"`,
			want:    "Basic=app:a%2Bb&audience=kafka&grant_type=password&password=p&username=ann",
		},
		{options: `oauth.client.id="app" oauth.refresh.token="r"`, want: "client_id=app&grant_type=refresh_token&refresh_token=r"},
		{
			options: fmt.Sprintf(`oauth.client.id="app" oauth.client.assertion.location=%q`, stored),
			want:    "client_assertion=stored&client_assertion_type=urn:ietf:params:oauth:client-assertion-type:jwt-bearer&client_id=app&grant_type=client_credentials",
		},
		{
			security.Settings{OAuthJWTBearer: true, OAuthScope: "s", Assertion: security.Assertion{File: stored}}, "",
			"assertion=stored&grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&scope=s",
		},
	} {
		address, requests := issuer(t, http.StatusOK)
		s := c.settings
		s.Protocol, s.TokenEndpoint, s.JAAS = security.SASLSSL, strings.Replace(address, "http://127.0.0.1", "localhost", 1), jaas(secured.OAuthModule, c.options)
		credentials := load(t, s)
		wantOpening(t, credentials, granted)
		wantOpening(t, credentials, granted)
		if got, _ := url.QueryUnescape((<-requests).Encode()); got != c.want || len(requests) > 0 {
			t.Errorf("sent %s and %d more; want only %s", got, len(requests), c.want)
		}
	}
}

func TestOptionsThatChangeWhoLogsIn(t *testing.T) {
	address, requests := issuer(t, http.StatusOK)
	with := func(options string) security.Settings {
		return security.Settings{Protocol: security.SASLSSL, TokenEndpoint: address, JAAS: jaas(secured.OAuthModule, `clientId="a" clientSecret="b" `+options)}
	}
	wantOpening(t, load(t, with(`oauth.access.token="mine" oauth.sasl.extension.pool="p"`)), "OAUTHBEARER n,,\x01auth=Bearer mine\x01pool=p\x01")
	wantRefused(t, with(`oauth.password.grant.username="ann"`), "the password grant is incomplete")
	wantRefused(t, with(`grant_type="urn:ibm:params:oauth:grant-type:cr-token"`), "grant_type in the JAAS text is not supported")
	if len(requests) > 0 {
		t.Errorf("the client logged in as itself: %v", <-requests)
	}
}

func TestAnIDTokenServesIfThereIsNoAccessToken(t *testing.T) {
	for _, reply := range []string{`{"id_token":"granted"}`, `{"access_token":" ","id_token":"granted"}`, `{"id_token":"other","access_token":"granted"}`} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
		wantOpening(t, load(t, security.Settings{Protocol: security.SASLSSL, TokenEndpoint: server.URL, OAuthClientID: "a", OAuthClientSecret: "b"}), granted)
		server.Close()
	}
}

func TestAWrongSecretIsSentOnce(t *testing.T) {
	address, requests := issuer(t, http.StatusUnauthorized)
	credentials := load(t, security.Settings{Protocol: security.SASLSSL, TokenEndpoint: address, OAuthClientID: "a", OAuthClientSecret: secured.Planted})
	for range 2 {
		_, err := opening(t, credentials)
		wantError(t, err, `refused client "a"`, "client_secret_post")
	}
	if len(requests) != 1 {
		t.Errorf("it was sent %d times", len(requests))
	}
}

func TestASilentEndpointMeetsTheReadTimeout(t *testing.T) {
	over := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-over }))
	defer server.Close()
	defer close(over)
	_, err := opening(t, load(t, security.Settings{
		Protocol: security.SASLSSL, TokenEndpoint: server.URL, OAuthClientID: "a", OAuthClientSecret: "b", TokenReadTimeout: time.Millisecond,
	}))
	wantError(t, err, "awaiting response headers", "sasl.login.read.timeout.ms")
	if !isTemporary(err) {
		t.Errorf("%v would stop a watch", err)
	}
}

func TestSignedAssertions(t *testing.T) {
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	ecKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	for algorithm, key := range map[string]crypto.PrivateKey{"RS256": rsaKey, "ES256": ecKey} {
		der, err := pkcs8.MarshalPrivateKey(key, []byte(secured.Password), nil)
		must(t, err)
		address, requests := issuer(t, http.StatusOK)
		s := security.Settings{Protocol: security.SASLSSL, TokenEndpoint: address, OAuthJWTBearer: true, Assertion: security.Assertion{
			KeyFile: secured.File(t, "key.pem", pemOf("ENCRYPTED PRIVATE KEY", der)), KeyPassword: secured.Password,
			TemplateFile: secured.File(t, "template.json", `{"header":{"kid":"k1"},"payload":{"aud":"idp"}}`),
			Algorithm:    algorithm, Issuer: "us", Subject: "orders", WithID: true,
		}}
		wantOpening(t, load(t, s), granted)

		parts := strings.Split((<-requests).Get("assertion"), ".")
		var jwt struct {
			Alg, Kid, Iss, Sub, Aud, Jti string
			Iat, Exp, Nbf                int64
		}
		decode := func(part string) []byte {
			data, err := base64.RawURLEncoding.DecodeString(part)
			must(t, err)
			return data
		}
		must(t, json.Unmarshal(decode(parts[0]), &jwt))
		must(t, json.Unmarshal(decode(parts[1]), &jwt))
		if got := fmt.Sprintln(jwt.Alg, jwt.Kid, jwt.Iss, jwt.Sub, jwt.Aud, jwt.Jti != "", jwt.Exp-jwt.Iat, jwt.Iat-jwt.Nbf); got != algorithm+" k1 us orders idp true 300 60\n" {
			t.Errorf("the assertion holds %s", got)
		}
		digest, signature := sha256.Sum256([]byte(parts[0]+"."+parts[1])), decode(parts[2])
		if algorithm == "RS256" {
			must(t, rsa.VerifyPKCS1v15(&rsaKey.PublicKey, crypto.SHA256, digest[:], signature))
			s.Assertion.Algorithm = "ES256"
			wantRefused(t, s, "cannot sign with ES256")
		} else if !ecdsa.Verify(&ecKey.PublicKey, digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:])) {
			t.Error("the ES256 signature is wrong")
		}
	}
}
