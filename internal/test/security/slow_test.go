package security

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestASlowTokenEndpointOutlastsTheConnectTimeout(t *testing.T) {
	t.Parallel()
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(5 * time.Second) // more than half of the connect timeout
		fmt.Fprint(w, `{"access_token":"granted","expires_in":3600}`)
	}))
	defer endpoint.Close()
	// The token comes before the handshake, so this broker's answer shows that it was obtained.
	check(t, fakeServer(t, withUsers()...)+" -SP SASL_PLAINTEXT"+properties(t, "sasl.oauthbearer.token.endpoint.url="+endpoint.URL,
		"sasl.oauthbearer.client.id=a", "sasl.oauthbearer.client.secret=unused")).wait(t, 12, "lacks OAUTHBEARER")
}
