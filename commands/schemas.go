package commands

import (
	"cmp"
	"net/url"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security"
)

// Schemas says how keys and values are converted to and from JSON. It is
// comparable, and it is the zero value unless -VHM or -KHM turns conversion on.
type Schemas struct {
	Key, Value Conversion
	Registry   Registry

	StrictJSON bool   // -AJCM strict
	OnFailure  string // -DFM: "skip", "bytes", or "" to fail

	AutoRegister string // auto.register.schemas: "true", "false", or "" if it is not given
	UseLatest    bool   // use.latest.version
	UseID        int    // use.schema.id, or 0
	Normalize    bool   // normalize.schemas
}

// Conversion is what Schemas says about keys, or about values.
type Conversion struct {
	Mode     string // -VHM: "avro", "protobuf", "json", "schema", or "" for bytes
	File     string // -VSCHEMA
	Type     string // -VTYPE
	Subject  string // -VSUBJECT
	Strategy string // value.subject.name.strategy: "record", "topic-record", or "" for the topic's name

	IDInHeader bool // value.schema.id.serializer is HeaderSchemaIdSerializer
	IDInPrefix bool // value.schema.id.deserializer is PrefixSchemaIdDeserializer, so no header names a schema
}

// Registry says how to reach a schema registry. It is comparable.
type Registry struct {
	URLs security.Secret       // -REGISTRY, joined by commas; they may hold a password
	HTTP security.HTTPSettings // schema.registry.ssl.*, proxy.*, basic.auth.* and bearer.auth.*

	Cluster      string          // bearer.auth.logical.cluster
	IdentityPool string          // bearer.auth.identity.pool.id
	Headers      security.Secret // request.header.*, as a line of name:value for each
}

// ParseRegistry reads only what a command string says about a registry, and needs no -SRV.
func ParseRegistry(text string, o Options) (Registry, error) {
	if strings.Contains(text, hole) {
		return Registry{}, errNUL
	}
	d, err := gather(text, ProducerSide, o)
	if err == nil {
		err = d.settleRegistry()
	}
	if err != nil {
		return Registry{}, err
	}
	if d.schemas.Registry.URLs == "" {
		return Registry{}, fault.Refuse("no registry is named", "add -REGISTRY URL, or schema.registry.url in an -APF file")
	}
	return d.schemas.Registry, nil
}

func (d *draft) converts() bool { return d.schemas.Key.Mode != "" || d.schemas.Value.Mode != "" }

func (d *draft) finishedSchemas() Schemas {
	if !d.converts() {
		return Schemas{}
	}
	return d.schemas
}

func (d *draft) checkSchemas() error {
	if d.converts() {
		if err := d.settleRegistry(); err != nil {
			return err
		}
	} else if e := d.entry("-REGISTRY"); e != nil && e.name == "-REGISTRY" || d.schemas.StrictJSON || d.schemas.OnFailure != "" {
		d.warn("-REGISTRY, -AJCM and -DFM have no effect without -VHM or -KHM")
	} else if d.confluentSerde != "" && !d.given("-VHM") {
		d.warn("%s names a class of Confluent's, but values stay bytes; add -VHM schema to convert them, or -VHM bytes", d.confluentSerde)
	}
	return cmp.Or(d.checkConversion("-K", d.schemas.Key), d.checkConversion("-V", d.schemas.Value))
}

func (d *draft) checkConversion(prefix string, c Conversion) error {
	mode, registered := prefix+"HM", d.schemas.Registry.URLs != ""
	switch detail := cmp.Or(d.entry(prefix+"SCHEMA"), d.entry(prefix+"TYPE"), d.entry(prefix+"SUBJECT")); {
	case c.Mode == "" && detail != nil:
		return fault.Refuse(detail.String()+" would go unused", "add "+mode+" avro, protobuf or json")
	case c.Mode == "":
	case c.File == "" && !registered:
		return fault.Refuse(d.entry(mode).String()+" needs a schema", "add -REGISTRY URL, or "+prefix+"SCHEMA FILE")
	case c.Subject != "" && !registered:
		return fault.Refuse(d.entry(prefix+"SUBJECT").String()+" needs a registry", "add -REGISTRY URL")
	case c.Type != "" && c.Mode != "protobuf" && c.Mode != "schema":
		return fault.Refuse(d.entry(prefix+"TYPE").String()+" names a Protobuf message, and "+mode+" is "+c.Mode, "remove it")
	case c.Strategy == associatedStrategy && registered && c.Subject == "":
		return fault.Refuse("the subject name strategy AssociatedNameStrategy is not supported",
			"for a topic without an association, TopicNameStrategy gives the same subject; a PUT can also name it in "+prefix+"SUBJECT")
	case d.side == ProducerSide && c.Strategy != "" && c.File == "" && c.Subject == "" && d.schemas.UseID == 0:
		return fault.Refuse("the subject name strategy needs a record's name", "add "+prefix+"SCHEMA or "+prefix+"SUBJECT")
	}
	return nil
}

func splitURLs(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// publicURLs shows a list of URLs without the parts that may be secret.
func publicURLs(list string) string {
	urls := splitURLs(list)
	for i, address := range urls {
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || strings.Count(list, "@") > 0 && u.User == nil {
			return hidden
		}
		urls[i] = u.Scheme + "://" + u.Host + u.Path
		if u.User != nil {
			urls[i] = u.Scheme + "://" + hidden + "@" + u.Host + u.Path
		}
	}
	return strings.Join(urls, ",")
}
