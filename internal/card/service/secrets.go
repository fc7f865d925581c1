package service

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
)

const (
	mask = "[hidden]"
	// A good reply is data, in which a shorter secret could stand by chance.
	leastSecretInData = 12
	// A shorter value of a header, a path or a parameter is taken for no secret.
	leastComputedSecret = 8
)

// conceal masks the login in a reply, for a service that repeats what it was sent.
// A reply that is only quoted in an error also loses the password, the values of headers,
// the computed values of the path and the query, and the path in the service's url, which for a webhook is its login.
func (s *service) conceal(answer *reply, sent http.Header, computed []string, quoted bool) {
	_, credential, _ := strings.Cut(sent.Get("Authorization"), " ")
	secrets := []string{credential, string(s.apiKey), string(s.http.Login.ClientSecret)}
	_, password, _ := strings.Cut(string(s.http.Login.UserInfo), ":")
	secrets = append(secrets, password)
	for name, values := range sent {
		for _, value := range values {
			if quoted && name != "Content-Type" && len(value) >= leastComputedSecret {
				secrets = append(secrets, value)
			}
		}
	}
	_, address, _ := strings.Cut(s.url, "://")
	_, basePath, _ := strings.Cut(address, "/")
	for _, value := range slices.Concat(computed, []string{basePath}) {
		if quoted && len(value) >= leastComputedSecret {
			secrets = append(secrets, value)
		}
	}
	for _, secret := range secrets {
		if secret == "" || !quoted && len(secret) < leastSecretInData {
			continue
		}
		answer.mask(secret)
		if strings.Contains(secret, "/") { // some writers of JSON escape it
			answer.mask(strings.ReplaceAll(secret, "/", `\/`))
		}
	}
}

func (r *reply) mask(secret string) {
	if bytes.Contains(r.body, []byte(secret)) {
		r.body = bytes.ReplaceAll(r.body, []byte(secret), []byte(mask))
	}
	for _, values := range r.header {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, secret, mask)
		}
	}
}
