package commands

import (
	"errors"
	"math"
	"slices"
	"strings"

	"kafka-adapter/security"
)

// registryPrefix may stand before each property that says how to reach the registry.
const registryPrefix = "schema.registry."

// registryProperties returns the properties that say how to reach a registry and log in to it.
func registryProperties() []*setting {
	login := func(d *draft) *security.HTTPLogin { return &d.schemas.Registry.HTTP.Login }
	all := []*setting{
		{
			property: "basic.auth.credentials.source", summary: "URL, USER_INFO, or SASL_INHERIT for the brokers' user and password.",
			applyLater: keyword(func(d *draft) *string { return &d.registry.basicSource }, "URL", "USER_INFO", "SASL_INHERIT"),
		},
		{
			property: "basic.auth.user.info", secret: true, summary: "The registry's user:password.",
			apply: text(func(d *draft) *security.Secret { return &login(d).UserInfo }),
		},
		{
			property: "bearer.auth.credentials.source", summary: "STATIC_TOKEN, OAUTHBEARER, or SASL_OAUTHBEARER_INHERIT for the brokers' OAuth login.",
			applyLater: keyword(func(d *draft) *string { return &d.registry.bearerSource }, "STATIC_TOKEN", "OAUTHBEARER", "SASL_OAUTHBEARER_INHERIT"),
		},
		{
			property: "bearer.auth.token", secret: true, summary: "A token for the registry.",
			apply: text(func(d *draft) *security.Secret { return &login(d).Token }),
		},
		{
			property: "bearer.auth.issuer.endpoint.url", summary: "Where the registry's OAuth tokens come from.",
			apply: text(func(d *draft) *string { return &login(d).TokenEndpoint }),
		},
		{property: "bearer.auth.client.id", summary: "The OAuth client.", apply: text(func(d *draft) *string { return &login(d).ClientID })},
		{
			property: "bearer.auth.client.secret", secret: true, summary: "That client's secret.",
			apply: text(func(d *draft) *security.Secret { return &login(d).ClientSecret }),
		},
		{property: "bearer.auth.scope", summary: "The scope to ask for.", apply: text(func(d *draft) *string { return &login(d).Scope })},
		{
			property: "bearer.auth.logical.cluster", summary: "The registry's cluster in Confluent Cloud.",
			apply: text(func(d *draft) *string { return &d.schemas.Registry.Cluster }),
		},
		{
			property: "bearer.auth.identity.pool.id", summary: "The identity pool in Confluent Cloud.",
			apply: text(func(d *draft) *string { return &d.schemas.Registry.IdentityPool }),
		},
		{property: "proxy.host", summary: "An HTTP proxy through which the registry is reached.", applyLater: setProxyHost},
		{
			property: "proxy.port", summary: "That proxy's port.",
			applyLater: number(-1, math.MaxUint16, func(d *draft) *int { return &d.registry.proxyPort }), // -1 is Java's default
		},
	}
	for _, s := range all {
		s.aliases = []string{registryPrefix + s.property}
	}
	for _, broker := range slices.Concat(securityCommands, securityProperties) {
		if strings.HasPrefix(broker.property, "ssl.") {
			all = append(all, forRegistry(broker))
		}
	}
	return all
}

func setProxyHost(d *draft, value string) error {
	d.registry.proxyHost = strings.Trim(value, "[] ")
	if strings.ContainsAny(value, "/@") || strings.Count(value, ":") == 1 {
		return errors.New("expected a host's name or address alone")
	}
	return nil
}

// forRegistry returns the registry's twin of a broker's TLS setting.
func forRegistry(broker *setting) *setting {
	s := &setting{property: registryPrefix + broker.property, path: broker.path, secret: broker.secret, twin: true}
	for _, alias := range broker.aliases {
		s.aliases = append(s.aliases, registryPrefix+alias)
	}
	apply := func(d *draft, value string) error {
		own := draft{security: d.schemas.Registry.HTTP.TLS}
		err := broker.apply(&own, value)
		d.schemas.Registry.HTTP.TLS = own.security
		return err
	}
	if s.path {
		s.apply = apply // it gets the path resolved, and cannot fail
	} else {
		s.applyLater = apply
	}
	return s
}
