package commands

import (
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
			property: "value.schema.id.serializer", side: ProducerSide, summary: "PrefixSchemaIdSerializer, or HeaderSchemaIdSerializer to name the schema in a header.",
			applyLater: idSerializer(func(d *draft) *bool { return &d.schemas.Value.IDInHeader }),
		},
		{
			property: "key.schema.id.serializer", side: ProducerSide, summary: "The same for keys.",
			applyLater: idSerializer(func(d *draft) *bool { return &d.schemas.Key.IDInHeader }),
		},
		{
			property: "value.schema.id.deserializer", side: ConsumerSide, summary: "DualSchemaIdDeserializer, or PrefixSchemaIdDeserializer to pass over such a header.",
			applyLater: idDeserializer(func(d *draft) *bool { return &d.schemas.Value.IDInPrefix }),
		},
		{
			property: "key.schema.id.deserializer", side: ConsumerSide, summary: "The same for keys.",
			applyLater: idDeserializer(func(d *draft) *bool { return &d.schemas.Key.IDInPrefix }),
		},
	}
	all = append(all, registryProperties()...)
	for _, s := range all {
		s.mayBeEmpty = true
		if s.apply == nil {
			s.apply = accept
		}
	}
	return all
}()

func setSchemaID(d *draft, value string) error {
	id, err := parseNumber(value, -1, math.MaxInt32) // -1 is Java's default
	d.schemas.UseID = int(max(id, 0))
	return err
}

// associatedStrategy is refused only where a subject is needed, since it is the default of Confluent's newest clients.
const associatedStrategy = "associated"

func subjectStrategy(field func(*draft) *string) applier {
	return byClassName(choice(field, "TopicNameStrategy, RecordNameStrategy or TopicRecordNameStrategy", map[string]string{
		"topicnamestrategy": "", "recordnamestrategy": "record", "topicrecordnamestrategy": "topic-record", "associatednamestrategy": associatedStrategy,
	}))
}

func idSerializer(inHeader func(*draft) *bool) applier {
	return byClassName(choice(inHeader, "PrefixSchemaIdSerializer or HeaderSchemaIdSerializer",
		map[string]bool{"prefixschemaidserializer": false, "headerschemaidserializer": true}))
}

func idDeserializer(inPrefix func(*draft) *bool) applier {
	return byClassName(choice(inPrefix, "DualSchemaIdDeserializer or PrefixSchemaIdDeserializer",
		map[string]bool{"dualschemaiddeserializer": false, "prefixschemaiddeserializer": true}))
}

// byClassName gives apply the name of a Java class without its package.
func byClassName(apply applier) applier {
	return func(d *draft, class string) error { return apply(d, className(class)) }
}

func className(class string) string {
	return strings.TrimSpace(class[strings.LastIndexByte(class, '.')+1:])
}
