package main

import (
	"encoding/xml"
	"slices"
	"testing"
	"time"
)

func timed(messages int, tools ...string) result {
	res := result{work: work{jsonWatch, messages}, Runs: 3}
	for i, name := range tools {
		res.Rows = append(res.Rows, row{name, cost{Wall: time.Duration(len(tools)-i) * time.Second}})
	}
	return res
}

func toolsOf(all results) (names []string) {
	for _, res := range all {
		for _, r := range res.Rows {
			names = append(names, r.Tool)
		}
	}
	return names
}

func TestALaterRunKeepsOnlyComparablePeers(t *testing.T) {
	for messages, want := range map[int][]string{100: {us, "Bento"}, 200: {us}} {
		if got := toolsOf(results{timed(100, us, "Bento")}.with(timed(messages, us))); !slices.Equal(got, want) {
			t.Errorf("after a run of %d messages: %q, want %q", messages, got, want)
		}
	}
}

func TestHeadlinesPutTheFastestPeerFirst(t *testing.T) {
	got, want := toolsOf(results{timed(100, us, "slow", "fast")}.headlines()), []string{us, "fast", "slow"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestChartKeepsNamesAsText(t *testing.T) {
	const name = `<b> & "c"`
	var svg struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(results{timed(100, us, name)}.chart(), &svg); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(svg.Texts, name) {
		t.Errorf("%q is not among %q", name, svg.Texts)
	}
}

func TestBothFormsOfAnOrderReadBack(t *testing.T) {
	for _, id := range []int{0, 3, 28, 40_000} {
		want := newTypedOrder(id)
		for _, line := range [][]byte{want.appendLine(nil), want.appendUnderlyingLine(nil)} {
			if got := parseTypedOrder(line); got != want {
				t.Errorf("%s reads as %+v", line, got)
			}
		}
	}
}
