package commands

import (
	"errors"
	"math"
	"strings"

	"kafka-adapter/security"
)

var schemaCommands = []*setting{
	{
		name: "-VHM", value: "bytes|avro|protobuf|json|schema", absent: "bytes",
		summary: "Converts values: a GET gives JSON and a PUT takes it. With schema, the registry decides the type.",
		apply:   handlingMode(func(d *draft) *string { return &d.schemas.Value.Mode }),
	},
	{
		name: "-KHM", value: "bytes|avro|protobuf|json|schema", absent: "bytes",
		summary: "The same for keys.",
		apply:   handlingMode(func(d *draft) *string { return &d.schemas.Key.Mode }),
	},
	{
		name: "-REGISTRY", property: "schema.registry.url", value: "url,...", secret: true, mayBeEmpty: true,
		summary: "The schema registry. Several URLs are tried in turn.",
		apply:   text(func(d *draft) *security.Secret { return &d.schemas.Registry.URLs }),
	},
	{
		name: "-VSCHEMA", value: "path", path: true,
		summary: "The values' schema in a file: .avsc, .proto or .json.",
		apply:   text(func(d *draft) *string { return &d.schemas.Value.File }),
	},
	{name: "-KSCHEMA", value: "path", path: true, summary: "The same for keys.", apply: text(func(d *draft) *string { return &d.schemas.Key.File })},
	{
		name: "-VTYPE", value: "name",
		summary: "The values' Protobuf message type. A PUT defaults to the schema's first.",
		apply:   text(func(d *draft) *string { return &d.schemas.Value.Type }),
	},
	{name: "-KTYPE", value: "name", summary: "The same for keys.", apply: text(func(d *draft) *string { return &d.schemas.Key.Type })},
	{
		name: "-VSUBJECT", side: ProducerSide, value: "subject[:version]", absent: "TOPIC-value",
		summary: "The subject whose schema values are written with.",
		apply:   text(func(d *draft) *string { return &d.schemas.Value.Subject }),
	},
	{
		name: "-KSUBJECT", side: ProducerSide, value: "subject[:version]", absent: "TOPIC-key",
		summary: "The same for keys.",
		apply:   text(func(d *draft) *string { return &d.schemas.Key.Subject }),
	},
	{
		name: "-AJCM", value: "simple|strict", absent: "simple",
		summary: "strict uses the JSON encoding of Avro's specification.",
		apply:   choice(func(d *draft) *bool { return &d.schemas.StrictJSON }, "simple or strict", map[string]bool{"simple": false, "strict": true}),
	},
	{
		name: "-DFM", value: "fail|skip|bytes", absent: "fail",
		summary: "Whether a message that cannot be decoded is an error, is skipped with a warning, or stays unconverted.",
		apply: choice(func(d *draft) *string { return &d.schemas.OnFailure }, "fail, skip or bytes",
			map[string]string{"fail": "", "skip": "skip", "bytes": "bytes"}),
	},
}

func handlingMode(field func(*draft) *string) applier {
	return choice(field, "bytes, avro, protobuf, json or schema",
		map[string]string{"bytes": "", "avro": "avro", "protobuf": "protobuf", "json": "json", "schema": "schema"})
}

var schemaProperties = func() []*setting {
	all := []*setting{
		{
			property: "auto.register.schemas", summary: "With false, a PUT only looks -VSCHEMA up, and never registers it.",
			applyLater: keyword(func(d *draft) *string { return &d.schemas.AutoRegister }, "true", "false"),
		},
		{
			property: "use.latest.version", summary: "With true, a PUT writes with the subject's latest version, whatever -VSCHEMA holds.",
			applyLater: boolean(func(d *draft) *bool { return &d.schemas.UseLatest }),
		},
		{property: "use.schema.id", summary: "The id of the schema that a PUT writes values with.", applyLater: setSchemaID},
		{
			property: "normalize.schemas", summary: "With true, the registry normalises a schema before it compares it.",
			applyLater: boolean(func(d *draft) *bool { return &d.schemas.Normalize }),
		},
		{
			property: "value.subject.name.strategy", summary: "TopicNameStrategy, RecordNameStrategy or TopicRecordNameStrategy.",
			applyLater: subjectStrategy(func(d *draft) *string { return &d.schemas.Value.Strategy }),
		},
		{
			property: "key.subject.name.strategy", summary: "The same for keys.",
			applyLater: subjectStrategy(func(d *draft) *string { return &d.schemas.Key.Strategy }),
		},
		{
			property: "basic.auth.credentials.source", summary: "URL, USER_INFO, or SASL_INHERIT for sasl.username and sasl.password.",
			applyLater: choice(func(d *draft) *bool { return &d.registryInheritsLogin }, "URL, USER_INFO or SASL_INHERIT",
				map[string]bool{"url": false, "user_info": false, "sasl_inherit": true}),
		},
		{
			property: "basic.auth.user.info", secret: true, summary: "The registry's user:password.",
			apply: text(func(d *draft) *security.Secret { return &d.schemas.Registry.UserInfo }),
		},
		{property: "bearer.auth.credentials.source", summary: "STATIC_TOKEN or OAUTHBEARER.", applyLater: only("STATIC_TOKEN", "OAUTHBEARER")},
		{
			property: "bearer.auth.token", secret: true, summary: "A token for the registry.",
			apply: text(func(d *draft) *security.Secret { return &d.schemas.Registry.Token }),
		},
		{
			property: "bearer.auth.issuer.endpoint.url", summary: "Where the registry's OAuth tokens come from.",
			apply: text(func(d *draft) *string { return &d.schemas.Registry.TokenEndpoint }),
		},
		{property: "bearer.auth.client.id", summary: "The OAuth client.", apply: text(func(d *draft) *string { return &d.schemas.Registry.ClientID })},
		{
			property: "bearer.auth.client.secret", secret: true, summary: "That client's secret.",
			apply: text(func(d *draft) *security.Secret { return &d.schemas.Registry.ClientSecret }),
		},
		{property: "bearer.auth.scope", summary: "The scope to ask for.", apply: text(func(d *draft) *string { return &d.schemas.Registry.Scope })},
		{
			property: "bearer.auth.logical.cluster", summary: "The registry's cluster in Confluent Cloud.",
			apply: text(func(d *draft) *string { return &d.schemas.Registry.Cluster }),
		},
		{
			property: "bearer.auth.identity.pool.id", summary: "The identity pool in Confluent Cloud.",
			apply: text(func(d *draft) *string { return &d.schemas.Registry.IdentityPool }),
		},
	}
	const prefix = "schema.registry."
	for _, s := range all {
		if strings.Contains(s.property, ".auth.") {
			s.aliases = []string{prefix + s.property}
		}
	}
	for _, broker := range append(append([]*setting{}, securityCommands...), securityProperties...) {
		if strings.HasPrefix(broker.property, "ssl.") {
			all = append(all, forRegistry(prefix, broker))
		}
	}
	for _, s := range all {
		s.mayBeEmpty = true
		if s.apply == nil {
			s.apply = accept
		}
	}
	return all
}()

// forRegistry returns the registry's twin of a broker's TLS setting.
func forRegistry(prefix string, broker *setting) *setting {
	s := &setting{property: prefix + broker.property, path: broker.path, secret: broker.secret, twin: true}
	for _, alias := range broker.aliases {
		s.aliases = append(s.aliases, prefix+alias)
	}
	apply := func(d *draft, value string) error {
		own := draft{security: d.schemas.Registry.TLS}
		err := broker.apply(&own, value)
		d.schemas.Registry.TLS = own.security
		return err
	}
	if s.path {
		s.apply = apply // it gets the path resolved, and cannot fail
	} else {
		s.applyLater = apply
	}
	return s
}

func setSchemaID(d *draft, value string) error {
	id, err := parseNumber(value, -1, math.MaxInt32) // -1 is Java's default
	d.schemas.UseID = int(max(id, 0))
	return err
}

func subjectStrategy(field func(*draft) *string) applier {
	return func(d *draft, class string) error {
		name := strings.ToLower(strings.TrimSpace(class[strings.LastIndexByte(class, '.')+1:]))
		strategy, known := map[string]string{"topicnamestrategy": "", "recordnamestrategy": "record", "topicrecordnamestrategy": "topic-record"}[name]
		if *field(d) = strategy; !known {
			return errors.New("expected TopicNameStrategy, RecordNameStrategy or TopicRecordNameStrategy")
		}
		return nil
	}
}
