package schema

import (
	"bytes"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/fault"
)

// Apicurio's serializers have two forms of their own. Neither is read, since their ids
// are not by default those that Apicurio serves through Confluent's API.
const apicurioFix = "give the producer apicurio.registry.headers.enabled=false, " +
	"apicurio.registry.as-confluent=true and apicurio.registry.use-id=contentId"

// isApicurioID reports whether a header is one in which Apicurio names this part's schema.
func (p *part) isApicurioID(f header.Field) bool {
	rest, ok := bytes.CutPrefix(f.Key, []byte("apicurio."))
	if !ok {
		return false
	}
	name, id, _ := bytes.Cut(rest, []byte("."))
	return string(name) == p.name && slices.Contains([]string{"globalId", "contentId", "contentHash", "artifactId"}, string(id))
}

// refuseApicurioForm comes before the prefix is read, because a datum without one may begin with a zero too.
func (p *part) refuseApicurioForm(data []byte, headers []header.Field) error {
	if at := slices.IndexFunc(headers, p.isApicurioID); at >= 0 {
		err := fault.New(fault.BadInput, "the %s is in Apicurio's own form, with its schema named in the header %s", p.name, headers[at].Key)
		return fault.Hint(err, apicurioFix)
	}
	// No registry gives the id 0, so these are the upper half of a longer one.
	const zeros, longSize = "\x00\x00\x00\x00\x00", 1 + 8
	if len(data) >= longSize && string(data[:idSize]) == zeros && string(data[idSize:longSize]) != zeros[1:] {
		return fault.Hint(fault.New(fault.BadInput, "the %s is in Apicurio's own form, with a schema id of 8 bytes", p.name), apicurioFix)
	}
	return nil
}
