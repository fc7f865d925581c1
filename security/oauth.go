package security

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/files"
	"kafka-adapter/security/internal/jaas"
	"kafka-adapter/security/internal/oauth"
)

func (s Settings) oauthLogin(module jaas.Module, roots *files.Followed[[]*x509.Certificate]) (*login, error) {
	extensions := module.Prefixed("extension_")
	maps.Copy(extensions, module.Prefixed("unsecuredLoginExtension_"))
	maps.Copy(extensions, module.Prefixed("oauth.sasl.extension."))
	for item := range strings.SplitSeq(s.OAuthExtensions, ",") {
		name, value, _ := strings.Cut(item, "=")
		if strings.TrimSpace(item) != "" {
			extensions[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	source, user, err := s.tokenSource(module, roots)
	if err != nil {
		return nil, err
	}
	mechanism, err := oauth.New(source, extensions)
	if err != nil {
		return nil, err
	}
	return &login{mechanism, user}, nil
}

// tokenSource also returns who logs in, or "" if only the token knows.
func (s Settings) tokenSource(module jaas.Module, roots *files.Followed[[]*x509.Certificate]) (source oauth.Source, user string, err error) {
	const hint = "set sasl.oauthbearer.token.endpoint.url to https://HOST/PATH, or to file:///PATH for a token file"
	if token := s.strimziToken(module, "oauth.access.token"); token != nil {
		return token, "", nil
	}
	location := cmp.Or(s.TokenEndpoint, module.Option("oauth.token.endpoint.uri"))
	if location == "" {
		if s.oauthClientID(module) != "" || len(module.Prefixed("unsecuredLoginStringClaim_")) == 0 {
			return nil, "", fault.Refuse("OAUTHBEARER has nowhere to get a token from", hint)
		}
		source, err = unsignedSource(module)
		return source, "", err
	}
	if path := localPath(location); path != location {
		return oauth.Value(oauth.File(path).Value), s.oauthClientID(module), nil
	}
	address, ok := endpointURL(location)
	if !ok {
		return nil, "", fault.Refuse("the token endpoint is not an https, http or file URL", hint)
	}
	client := oauth.Client{
		ConnectTimeout: endpointTimeout(s.TokenConnectTimeout, module.Option("oauth.connect.timeout.seconds")),
		ReadTimeout:    endpointTimeout(s.TokenReadTimeout, module.Option("oauth.read.timeout.seconds")),
		Advice: oauth.Advice{
			Unreachable: "check sasl.oauthbearer.token.endpoint.url",
			Slow:        ", or allow more time with sasl.login.connect.timeout.ms and sasl.login.read.timeout.ms",
			Untrusted:   "add its authority to the trust store (-TSL), or name a store with ssl.truststore.location in the JAAS options",
		},
	}
	if client.Grant, user, err = s.grant(module); err != nil {
		return nil, "", err
	}
	if client.TLS, err = s.endpointTLS(module, roots); err != nil {
		return nil, "", err
	}
	return oauth.NewEndpoint(address, client), user, nil
}

func endpointURL(location string) (*url.URL, bool) {
	if strings.HasPrefix(location, "localhost:") { // as Google's examples name its local token server
		location = "http://" + location
	}
	address, err := url.Parse(location)
	return address, err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}

const defaultEndpointTimeout = 10 * time.Second

// endpointTimeout prefers Kafka's property to Strimzi's option.
func endpointTimeout(property time.Duration, optionSeconds string) time.Duration {
	option, _ := time.ParseDuration(optionSeconds + "s") // 0 unless it is a number
	return cmp.Or(property, max(option, 0), defaultEndpointTimeout)
}

// endpointTLS uses the stores in the module's ssl.* options, as Java does.
// Without them it trusts the system's authorities and those of the brokers.
func (s Settings) endpointTLS(module jaas.Module, roots *files.Followed[[]*x509.Certificate]) (func() *tls.Config, error) {
	option := func(name string) string { return cmp.Or(module.Option(name), module.Option("oauth."+name)) }
	own, err := Load(Settings{
		Protocol:           SSL,
		TrustStore:         s.pathInJAAS(option("ssl.truststore.location")),
		TrustStorePassword: Secret(option("ssl.truststore.password")),
		TrustCertificates:  option("ssl.truststore.certificates"),
		KeyStore:           s.pathInJAAS(option("ssl.keystore.location")),
		KeyStorePassword:   Secret(option("ssl.keystore.password")),
		KeyPassword:        Secret(option("ssl.key.password")),
	})
	if err != nil {
		return nil, err
	}
	return func() *tls.Config {
		config := &tls.Config{MinVersion: tls.VersionTLS12}
		if own.identities != nil {
			config.Certificates = own.identities.Current()
		}
		if own.roots != nil {
			config.RootCAs = poolWith(x509.NewCertPool(), own.roots.Current())
		} else if roots != nil {
			system, _ := x509.SystemCertPool() // nil on a machine that has none
			config.RootCAs = poolWith(cmp.Or(system, x509.NewCertPool()), roots.Current())
		}
		return config
	}, nil
}

func unsignedSource(module jaas.Module) (oauth.Source, error) {
	seconds, err := strconv.Atoi(cmp.Or(module.Option("unsecuredLoginLifetimeSeconds"), "3600"))
	if err != nil {
		return nil, fault.Refuse("unsecuredLoginLifetimeSeconds is not a number", "give whole seconds")
	}
	claims := map[string]json.RawMessage{}
	for name, value := range module.Prefixed("unsecuredLoginStringClaim_") {
		claims[name] = jsonString(value)
	}
	for name, value := range module.Prefixed("unsecuredLoginNumberClaim_") {
		claims[name] = json.RawMessage(value)
	}
	for name, value := range module.Prefixed("unsecuredLoginListClaim_") {
		if value != "" { // its first character is the separator
			claims[name], _ = json.Marshal(strings.Split(value[1:], value[:1]))
		}
	}
	return oauth.Unsigned{Claims: claims, Lifetime: time.Duration(seconds) * time.Second}, nil
}
