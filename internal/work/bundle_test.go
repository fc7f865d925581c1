package work_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"kafka-adapter/internal/card/cardtest"
	"kafka-adapter/internal/work"
)

func TestTheUnitsOfASplitBundleSkipTheOutputThatHasPublished(t *testing.T) {
	away := errors.New("away")
	first := &cardtest.Memory{Label: "a"}
	second := &cardtest.Memory{Label: "b", Hook: cardtest.FailAt(cardtest.Publish, away)}
	var bundle work.Bundle
	units := []*work.Unit{{}, {}, {}}
	for i, data := range []string{"one", "", "three"} {
		if data != "" {
			must(t, units[i].Write(first, work.Partition{}, []byte(data)))
			must(t, units[i].Write(second, work.Partition{}, []byte(data)))
		}
		bundle.Add(units[i])
	}
	if err := bundle.Commit(context.Background()); !errors.Is(err, away) {
		t.Fatalf("the commit gave %v", err)
	}
	next := 0
	bundle.Split(func() *work.Unit {
		next++
		return units[next-1]
	})
	second.Hook = nil
	must(t, work.Commit(context.Background(), units[2], units[1], units[0]))
	for output, want := range map[*cardtest.Memory][]string{first: {"one", "three"}, second: {"three", "one"}} {
		var got []string
		for _, record := range output.Records() {
			got = append(got, record.Data)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %q, want %q", output.Label, got, want)
		}
	}
}

func TestOnlyRecordsForABundlerFitABundle(t *testing.T) {
	var u work.Unit
	must(t, u.Write(new(cardtest.Memory), work.Partition{}, []byte("row")))
	if u.FitsBundle() {
		t.Error("a record for an output that tells units apart fits")
	}
	u.Rollback()
	u.Enlist(new(cardtest.Group).Done(nil))
	if u.FitsBundle() {
		t.Error("a unit with an input fits")
	}
}
