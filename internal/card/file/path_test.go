package file

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/rules"
)

func TestNoValuesLeadAPathOutOfItsFolder(t *testing.T) {
	text := func(pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3), func(parts []string) string { return strings.Join(parts, "") })
	}
	values, written := text(".", "..", "/", `\`, " ", "a", "C:", "\x00", "%x%"), text(".", "/", "a")
	rapid.Check(t, func(t *rapid.T) {
		holes := rapid.SliceOfN(values, 1, 3).Draw(t, "holes")
		literals := append([]string{"out/" + text(".", "a").Draw(t, "prefix")}, rapid.SliceOfN(written, len(holes), len(holes)).Draw(t, "literals")...)
		template, err := parsePath(&card.CallSpec{Source: &card.Source{Dir: "maps"}, Call: rules.Call{Literals: literals, Put: true}})
		if err != nil {
			t.Fatal(err)
		}
		path, err := template.fill(holes)
		if err != nil && !fault.IsData(err) {
			t.Fatalf("the error does not blame the message: %v", err)
		}
		if inside := filepath.Join("maps", "out") + string(filepath.Separator); err == nil && !strings.HasPrefix(path, inside) {
			t.Fatalf("the path is %q", path)
		}
	})
}
