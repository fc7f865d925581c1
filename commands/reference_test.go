package commands

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the tables of docs/commands.md afresh")

const referencePage = "../docs/commands.md"

func TestReferencePageIsCurrent(t *testing.T) {
	data, err := os.ReadFile(referencePage)
	if err != nil {
		t.Fatal(err)
	}
	page := strings.ReplaceAll(string(data), "\r\n", "\n")
	fresh := page
	for name, content := range map[string]string{
		"commands": commandTables(), "properties": propertyTables(), "computed": computableCommands(),
	} {
		begin, end := "<!-- generated: "+name+" -->\n", "<!-- end: "+name+" -->\n"
		before, rest, _ := strings.Cut(fresh, begin)
		_, after, found := strings.Cut(rest, end)
		if !found {
			t.Fatalf("%s lacks %q or %q", referencePage, begin, end)
		}
		fresh = before + begin + content + end + after
	}
	if *update {
		if err := os.WriteFile(referencePage, []byte(fresh), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if fresh != page {
		t.Errorf("%s is stale; run: go test ./commands -run ReferencePage -update", referencePage)
	}
}

func TestTableIsWellFormed(t *testing.T) {
	if names := len(commandNames) + len(propertyNames); len(byName) != names {
		t.Errorf("%d names stand for two settings", names-len(byName))
	}
	for _, command := range Table() {
		s := findCommand(strings.ToLower(command.Name[1:]))
		if s == nil || command.Summary == "" || (command.Value == "") != (s.arity == noValue) ||
			strings.HasPrefix(command.Value, "[") != (s.arity == optionalValue) {
			t.Errorf("%+v is incomplete", command)
		}
	}
	for _, s := range settings {
		if s.computed != nil && (s.secret || isSecurityKey(s.property)) {
			t.Errorf("%s can be computed", s.property)
		}
	}
}

func tableRow(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func code(separator string, words ...string) string {
	var marked []string
	for _, word := range words {
		if word != "" {
			marked = append(marked, "`"+word+"`")
		}
	}
	return strings.Join(marked, separator)
}

func valueForms(s *setting) string {
	if s.arity == optionalValue {
		return "optional: " + code(", ", strings.Split(strings.Trim(s.value, "[]"), "|")...)
	}
	return code(", ", strings.Split(s.value, "|")...)
}

// table returns a heading and its table, without the columns that are empty in every row.
func table(title string, header []string, rows [][]string) string {
	keep := func(cells []string) (kept []string) {
		for i, cell := range cells {
			if slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" }) {
				kept = append(kept, cell)
			}
		}
		return kept
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\n### %s\n\n", title)
	out.WriteString(tableRow(keep(header)...))
	out.WriteString(strings.Repeat("|---", len(keep(header))) + "|\n")
	for _, row := range rows {
		out.WriteString(tableRow(keep(row)...))
	}
	return out.String()
}

// meaning names the setting's side where it is not that of its section.
func meaning(s *setting, in section) string {
	if s.side != in.settings[0].side {
		return fmt.Sprintf("%s For a %v only.", s.summary, s.side)
	}
	return s.summary
}

func propertyCell(s *setting) string {
	return code("<br>", append([]string{s.property}, s.aliases...)...)
}

func commandTables() string {
	var out strings.Builder
	for _, section := range sections {
		var rows [][]string
		for _, s := range section.settings {
			rows = append(rows, []string{code("<br>", s.name, s.long), valueForms(s), s.defaultText(), meaning(s, section), propertyCell(s)})
		}
		out.WriteString(table(section.title, []string{"Command", "Value", "Default", "Meaning", "Property"}, rows))
	}
	return out.String() + "\n"
}

func clientSection(title string, side Side) section {
	return section{title, slices.DeleteFunc(slices.Clone(clientProperties), func(s *setting) bool { return s.side != side })}
}

func propertyTable(in section, more ...[]string) string {
	var rows [][]string
	for _, s := range in.settings {
		if !s.twin {
			rows = append(rows, []string{propertyCell(s), s.defaultText(), meaning(s, in)})
		}
	}
	return table(in.title, []string{"Property", "Default", "Meaning"}, append(rows, more...))
}

func propertyTables() string {
	var out strings.Builder
	out.WriteString(propertyTable(clientSection("Connection properties", EitherSide)))
	out.WriteString(propertyTable(clientSection("Consumer properties", ConsumerSide)))
	out.WriteString(propertyTable(clientSection("Producer properties", ProducerSide)))
	out.WriteString(propertyTable(section{"Security properties", securityProperties}))
	out.WriteString(propertyTable(section{"Schema properties", schemaProperties},
		[]string{"`schema.registry.ssl.*`", "", "Each `ssl.*` property, for the registry."},
		[]string{"`request.header.NAME`", "", "A header for each request to the registry."}))
	out.WriteString("\n### Other keys\n\n| Keys | What happens |\n|---|---|\n")
	out.WriteString(tableRow(code(", ", quietKeys...), "Ignored without a warning. "+
		"But a producer without frames that names one of Confluent's schema serializers needs `-VHM`, or `-KHM` for keys."))
	out.WriteString(tableRow(code(", ", harmlessSecurityKeys...), "Ignored with a warning. They apply only to Java or to brokers."))
	out.WriteString(tableRow("Any other security key, or a misspelt or prefixed one", "An error, so that no connection is less secure than its file asks."))
	out.WriteString(tableRow("Any other `schema.registry.*`, `basic.auth.*` or `bearer.auth.*`, and "+code(", ", slices.Sorted(maps.Keys(unsupportedRegistryKeys))...),
		"An error if a registry is used, unless it has its default value or only tunes a cache, a retry or a timeout."))
	out.WriteString(tableRow("`enable.auto.commit`", "A warning on a consumer. `-OCS` says when offsets are stored."))
	out.WriteString(tableRow("The rest", "Ignored with a warning that suggests the nearest known key. "+
		"A misspelt `group.id` or `transactional.id` is an error, unless `-GID` or `-TID` is given."))
	return out.String() + "\n"
}

func computableCommands() string {
	var names []string
	for _, s := range settings {
		if s.computed != nil && s.name != "-AP" {
			names = append(names, s.name)
		}
	}
	return "\n" + code(", ", names...) + "\n\n"
}
