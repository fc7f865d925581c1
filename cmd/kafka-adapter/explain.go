package main

import (
	"cmp"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/mapping"
)

type explainVerb struct {
	commandArgs
	Get  bool `xor:"side" help:"Read the commands as get would. By default they tell which is meant."`
	Put  bool `xor:"side" help:"Read the commands as put would."`
	JSON bool `help:"Print JSON instead of a table."`
}

func (explainVerb) side() commands.Side { return commands.EitherSide }

func (explainVerb) Help() string {
	return `It connects to nothing, and prints no secret. Given a map or a launcher file in place of commands,
it explains every card.

Examples:

	kafka-adapter explain -SRV localhost -TP orders -GID billing -APF client.properties
	kafka-adapter explain --put --json @commands.txt
	kafka-adapter explain --resources production.yaml launcher.yaml`
}

func (v *explainVerb) Run(con *console.Console) error {
	if path := v.yamlFile(); path != "" && !v.Get && !v.Put {
		return v.explainFile(con, path)
	}
	text, options, err := v.parseInputs()
	if err != nil {
		return err
	}
	explanation, err := commands.Explain(text, chosenSide(v.Get, v.Put), options)
	if err != nil {
		return err
	}
	con.Warn(explanation.Warnings...)
	if v.JSON {
		return con.JSON(explanation)
	}
	return printSettings(con, explanation)
}

func printSettings(con *console.Console, explanation *commands.Explanation) error {
	var rows [][]string
	for _, row := range explanation.Rows {
		rows = append(rows, []string{cmp.Or(row.Command, "-"), cmp.Or(row.Property, "-"), row.Value, row.Origin})
	}
	if err := con.Printf("Settings of a %s:\n\n", explanation.Side); err != nil {
		return err
	}
	return con.Table([]string{"COMMAND", "PROPERTY", "VALUE", "FROM"}, rows)
}

// explainedCard is where one card's data is.
type explainedCard struct {
	Watch    string                `json:"watch,omitempty"`
	Card     string                `json:"card"`
	Location string                `json:"location,omitempty"`
	Kafka    *commands.Explanation `json:"kafka,omitempty"`
}

func (v *explainVerb) explainFile(con *console.Console, path string) error {
	resources, err := v.resources()
	if err != nil {
		return err
	}
	cards := []explainedCard{}
	err = eachMap(path, resources, func(m *mapping.Map, watch string) error {
		con.Warn(m.Warnings...)
		deck := m.Deck(watch != "")
		for _, e := range slices.Concat(deck.Inputs, deck.Outputs) {
			explained := explainedCard{Watch: watch, Card: e.String(), Location: shownLocation(e)}
			if commanded, ok := e.Card.(card.Explainer); ok {
				explained.Kafka, err = commanded.Explain()
				if err != nil {
					return card.About(e, err)
				}
			}
			cards = append(cards, explained)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if v.JSON {
		return con.JSON(cards)
	}
	for _, c := range cards {
		if err := c.print(con); err != nil {
			return err
		}
	}
	return nil
}

// shownLocation gives a card's location as it is written, if a variable or a file has gone into it.
func shownLocation(e card.Entry) string {
	location := e.Traits().Location
	if location == "" || e.Kind == nil || e.Kind.Key == "" {
		return location
	}
	written := e.Fields.Get(e.Kind.Key).Text()
	if e.Overridden() {
		written = e.Override.Value
	}
	revealed, _ := e.Resources.Expand(written) // the card has reported any mistake in it
	if shown, _ := e.Resources.Shown(written); shown != revealed {
		return shown
	}
	return location
}

func (c explainedCard) print(con *console.Console) error {
	heading := c.Card
	if c.Watch != "" {
		heading = "watch " + c.Watch + ": " + heading
	}
	if c.Kafka == nil {
		return con.Printf("%s\n\n", console.Printable(heading+": "+cmp.Or(c.Location, "written nowhere")))
	}
	return cmp.Or(con.Printf("%s: Kafka\n", console.Printable(heading)), printSettings(con, c.Kafka), con.Printf("\n"))
}
