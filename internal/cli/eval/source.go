package eval

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules"
)

// codec reads the format and its keys as those of an input card.
func (o Options) codec(scope rules.Scope) (format.Codec, error) {
	var card strings.Builder
	for _, key := range o.Keys {
		name, value, ok := strings.Cut(key, "=")
		if !ok {
			return nil, fault.Hint(fault.New(fault.Usage, "--key %s has no value", key), "write --key NAME=VALUE, as in --key encoding=ibm037")
		}
		if !strings.HasPrefix(value, "{") && !strings.HasPrefix(value, "[") {
			value = strconv.Quote(value)
		}
		fmt.Fprintf(&card, "%q: %s\n", name, value)
	}
	fmt.Fprintf(&card, "format: %q\n", cmp.Or(o.Format, "json"))
	file, err := yamlfile.Parse("--format and --key", card.String())
	if err != nil {
		return nil, err
	}
	_, codec := formats.Read(file.Root().Fields(formats.Keys("input")...), "input", "")
	mapping.CompileConditions(codec, scope)
	return codec, file.Err()
}
