//go:build unix

package docs

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/kafkatest"
)

// cookbook gives the recipes their second cluster, and judges the copies with another client.
func cookbook() page {
	var target *kafkatest.Broker
	return page{
		given: func(r *reader) {
			broker, err := devbroker.Start(devbroker.Config{})
			must(r.t, err)
			r.t.Cleanup(broker.Close)
			target = kafkatest.At(broker.Addr())
			r.servers["localhost:9093"] = broker.Addr()
		},
		then: func(r *reader) {
			for _, topic := range []string{"customers", "prices-copy"} {
				if got := r.broker.ReadAll(r.t, topic); len(got) != 2 || got[1].Value != nil {
					r.t.Errorf("%s does not end in a tombstone: %q", topic, kafkatest.Values(got))
				}
			}
			if got := kafkatest.Values(target.ReadAll(r.t, "stock.south")); !slices.Equal(got, []string{"8"}) {
				r.t.Errorf("the second cluster has %q", got)
			}
		},
	}
}

var codePair = regexp.MustCompile("(?m)^\\|[^|]*\\| `([^`]*)`[^|]*\\| `([^`]*)` \\|$")

// cookbookTable returns the code in the second and third columns of the table with this header.
func cookbookTable(t *testing.T, header string) (rows [][2]string) {
	_, table, _ := strings.Cut(readDocument(t, filepath.Join(root, "docs", "cookbook.md")).prose, header+"\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for _, match := range codePair.FindAllStringSubmatch(table, -1) {
		rows = append(rows, [2]string{match[1], match[2]})
	}
	if len(rows) == 0 || len(rows) != strings.Count(table, "\n") {
		t.Fatalf("%d rows could be read under %s:\n%s", len(rows), header, table)
	}
	return rows
}

func TestEachStandInForAnITXFunctionGivesWhatTheCookbookShows(t *testing.T) {
	t.Parallel()
	for _, row := range cookbookTable(t, "| ITX | An example here | Gives |") {
		rule, want := row[0], row[1]
		if got := kafkatest.Output(t, kafkatest.Command(t, kafkatest.Binary(t), "eval", rule)); string(got) != want+"\n" {
			t.Errorf("%s gives %s, want %s", rule, got, want)
		}
	}
}

func TestTheCookbookReadsWhatKcatReads(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	r.broker.CreateTopic(t, "sales", 1)
	sales := kafkatest.Records("sales", "one", "two", "three", "four")
	for i, sale := range sales {
		sale.Key, sale.Timestamp = []byte("acme"), time.Date(2026, time.February, 28+i, 8, 0, 0, 0, time.UTC)
	}
	r.broker.Produce(t, sales...)
	for _, row := range cookbookTable(t, "| To read | kcat | kafka-adapter |") {
		ours := r.output("kafka-adapter " + row[1] + " -SRV localhost")
		if theirs := r.broker.Kcat(t, nil, r.words(row[0])...); ours == "" || ours != string(theirs) {
			t.Errorf("%s prints %q, and kcat %s prints %q", row[1], ours, row[0], theirs)
		}
	}
}

func TestTheCookbooksOtherStandInsForKcatAreValid(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	for _, row := range cookbookTable(t, "| To | kcat | kafka-adapter |") {
		r.parseWords(slices.Insert(r.words(row[1]), 1, "-SRV", "localhost"))
	}
}
