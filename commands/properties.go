package commands

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
)

// A property is a key and a value from -APF or -AP.
type property struct {
	key    string // in lower case
	value  word
	origin origin
	dirs   []string // the folders that a relative path may be in
	// notUTF8 says that its line is in another encoding, which matters only if the value is used.
	notUTF8 bool
}

// nextPair finds what may be a second pair after a comma or a semicolon.
var nextPair = regexp.MustCompile(`[,;]\s*([a-z.]+)=`)

func inlineProperties(e *entry) ([]property, error) {
	if e == nil {
		return nil, nil
	}
	var properties []property
	for _, w := range e.values {
		key, text, found := strings.Cut(w.text, "=")
		switch {
		case strings.Contains(key, hole):
			return nil, notComputable("-AP", w)
		case !found || key == "":
			return nil, fault.Refuse("-AP expects key=value "+w.where(), "leave no space around =, and put quotes around a pair that holds a space")
		}
		for _, match := range nextPair.FindAllStringSubmatch(text, -1) {
			if findProperty(match[1]) != nil {
				return nil, fault.Refuse("two pairs of -AP are joined "+w.where(), "separate them with a space alone")
			}
		}
		w.text, w.shown = text, strings.TrimPrefix(w.shown, key+"=")
		properties = append(properties, property{key: strings.ToLower(strings.TrimSpace(key)), value: w, origin: fromProperty, dirs: []string{e.dir}})
	}
	return properties, nil
}

// addProperties puts the properties of one origin in force. The last of a key wins, as in Java.
func (d *draft) addProperties(properties []property) error {
	providers := providersAmong(properties)
	last := map[string]int{}
	for i, p := range properties {
		last[p.key] = i
	}
	for i, p := range properties {
		s := findProperty(p.key)
		final := properties[last[p.key]]
		if s != nil && s.serves(d.side) && last[p.key] == i {
			if p.notUTF8 {
				return fault.Refuse(p.key+" "+p.value.where()+" is not UTF-8", saveAsUTF8)
			}
			if err := providers.resolve(d, &p); err != nil {
				return err
			}
		}
		switch {
		case last[p.key] != i:
			if s != nil && s.serves(d.side) && p.value.text != final.value.text {
				d.warn("%s is set %s and again %s, which counts", p.key, p.value.where(), final.value.where())
			}
		case s == nil && isRegistryKey(p.key):
			d.registry.others = append(slices.Clip(d.registry.others), registryProperty{p, providers})
		case s == nil:
			if err := d.ignoreProperty(p, last); err != nil {
				return err
			}
		case p.value.hasHoles() && p.origin == fromProperty && s.computed == nil:
			return notComputable(p.key, p.value)
		case p.origin == fromFile && (!s.serves(d.side) || final.value.text == "" && strings.TrimPrefix(p.key, registryPrefix) != hostCheckKey):
			// One file serves consumers and producers, and templates leave keys empty.
		case !s.serves(d.side):
			d.warnOtherSide(p.entry(s))
		default:
			d.entries[s.slot] = p.entry(s)
		}
	}
	return nil
}

func (p property) entry(s *setting) *entry {
	e := &entry{setting: s, name: p.key, values: []word{p.value}, origin: p.origin, dir: p.dirs[0], where: p.value.where}
	if s.path && len(p.dirs) > 1 {
		for _, dir := range p.dirs {
			if _, err := os.Stat(resolvePath(p.value.text, dir)); err == nil {
				e.dir = dir
				break
			}
		}
	}
	return e
}

// quietKeys are for other parts of an application, or change nothing that a user could see.
var quietKeys = []string{
	"*.serializer", "*.deserializer", "*.serde", "*.converter", "*.converter.*", "*.subject.name.strategy",
	"specific.avro.reader",
	"client.dns.lookup", "api.version.*", "broker.version.fallback", "config.providers", "config.providers.*",
	"sasl.oauthbearer.jwks.*", // for brokers, though IBM's clients carry it
}

// harmlessSecurityKeys tune renewals that take care of themselves here, or
// belong to a broker. Passing over them weakens nothing.
var harmlessSecurityKeys = []string{
	"sasl.login.refresh.*", "sasl.login.retry.*", "sasl.oauthbearer.*.claim.name", "sasl.oauthbearer.expected.*", "sasl.oauthbearer.clock.skew.seconds",
	"sasl.kerberos.ticket.renew.*", "sasl.kerberos.min.time.before.relogin", "sasl.kerberos.kinit.cmd",
	"ssl.secure.random.implementation", "ssl.client.auth", "sasl.enabled.mechanisms", "*.inter.broker.protocol",
}

func matchesAny(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, key) // the patterns are well formed
		return matched
	})
}

// dottedKey is the shape of a property's key. Anything else may be a stray
// piece of a secret, such as a line of JAAS whose backslash is missing.
var dottedKey = lazyPattern(`^[a-z][a-z0-9]{0,19}([._-][a-z][a-z0-9]{0,19}){1,9}$`)

// ignoreProperty deals with a key that is not honoured. keys holds those beside it.
func (d *draft) ignoreProperty(p property, keys map[string]int) error {
	if matchesAny(quietKeys, p.key) {
		if err := d.checkSerializer(p); err != nil {
			return err
		}
		if strings.HasPrefix(p.value.text, "io.confluent.") && strings.HasSuffix(p.key, "serializer") {
			d.confluentSerde = p.key + " " + p.value.where()
		}
		return nil
	}
	subject := "the key " + p.value.where()
	if dottedKey().MatchString(p.key) && p.value.text != "" {
		subject = p.key + " " + p.value.where()
	}
	meant := meantProperty(p.key)
	_, present := keys[meant]
	fix := ""
	if meant != "" && !present {
		fix = "did you mean " + meant + "?"
	}
	switch {
	case p.key == "enable.auto.commit":
		if d.side == ConsumerSide {
			d.warn("%s has no effect; -OCS says when offsets are stored", subject)
		}
	case p.value.text == "" && dottedKey().MatchString(p.key) && p.origin == fromFile:
	case matchesAny(harmlessSecurityKeys, p.key):
		d.warn("%s has no effect", subject)
	case isSecurityKey(p.key) || isSecurityKey(meant) && !present:
		return fault.Refuse(subject+" is a security property that cannot be honoured", cmp.Or(fix, "remove it if the connection can do without"))
	case fix != "" && p.value.text != "" && d.lacksIdentity(meant):
		return fault.Refuse(subject+" is not a property that kafka-adapter uses, and without "+meant+" messages may be doubled", fix)
	case fix == "" && !dottedKey().MatchString(p.key):
		d.warn("%s is no Kafka property, and is passed over; a value that goes on needs quotes in -AP, or a \\ at the end of the line before in a file", subject)
	default:
		d.warn("%s", strings.TrimSuffix(subject+" is not a property that kafka-adapter uses; "+fix, "; "))
	}
	return nil
}

// lacksIdentity reports whether key is the group or the transactional id of this side, and nothing has set it.
func (d *draft) lacksIdentity(key string) bool {
	if d.side == ConsumerSide {
		return key == "group.id" && !d.given("-GID") && !d.readsWholeTable()
	}
	return key == "transactional.id" && !d.given("-TID")
}

// schemaSerializer matches Confluent's classes that put a schema's id before each message.
var schemaSerializer = lazyPattern(`^io\.confluent\..*\.Kafka(Avro|Protobuf|JsonSchema)Serializer$`)

// checkSerializer keeps a producer from writing plain bytes to a topic whose readers expect a schema.
// Frames are let through, since they hold messages as they were read, which is how replay sends them.
func (d *draft) checkSerializer(p property) error {
	command := map[string]string{"key.serializer": "-KHM", "value.serializer": "-VHM"}[p.key]
	if command == "" || d.side != ProducerSide || d.given(command) || d.given("-HDR") || !schemaSerializer().MatchString(p.value.text) {
		return nil
	}
	return fault.Refuse(p.key+" "+p.value.where()+" asks for a schema, but without "+command+" the data would be written as it is",
		"add "+command+" schema to convert it, or "+command+" bytes if it is encoded already")
}

var keySeparators = strings.NewReplacer("_", ".", "-", ".")

// meantProperty finds the property in a mistyped key, or in one with another
// tool's prefix, such as spring.kafka.security.protocol.
func meantProperty(key string) string {
	key = keySeparators.Replace(key)
	for rest, more := key, true; more; _, rest, more = strings.Cut(rest, ".") {
		if findProperty(rest) != nil && (rest == key || strings.Contains(rest, ".")) {
			return rest
		}
	}
	for _, name := range suggest.Nearest(key, propertyNames) {
		// A fragment such as "password" is part of many names, and a slip for none.
		if len(name)-len(key) <= 2 {
			return name
		}
	}
	return ""
}

func placeInFile(name string, line int) func() string {
	return func() string { return fmt.Sprintf("at line %d of %s", line, name) }
}
