package record_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/format/record"
)

// spell shows all that a rule can learn of a value.
func spell(v record.Value) string {
	text, _ := record.AppendText(nil, v)
	all := fmt.Sprintf("(%s %q %v %v %v %v %s", v.Kind(), text, v.Untyped(), v.Binary(), v.IsRow(), v.IsLone(), v.Time().Location())
	for _, item := range v.Items() {
		all += spell(item)
	}
	for _, field := range v.Fields() {
		all += field.Name + spell(field.Value)
	}
	return all + ")"
}

func anyValue(r *rand.Rand, key string, depth int) record.Value {
	leaves := []record.Value{
		{}, record.NewBool(true), record.NewInt(-r.Int64()), record.NewScaled(1950, 2), record.NewSpelled("1e3"), record.NewText(""),
		record.NewUntyped(key), record.NewBinary("\x00\xff"), record.NewText(strings.Repeat("x", r.IntN(3000))), record.NewList(nil),
		record.NewObject(nil), record.NewDuration(time.Hour), record.NewTime(time.Unix(1e9, 5).In(time.FixedZone("CET", 3600))),
	}
	switch n := r.IntN(5); {
	case depth == 0 || n == 0:
		return leaves[r.IntN(len(leaves))]
	case n == 1:
		return record.NewList([]record.Value{anyValue(r, key, depth-1), anyValue(r, key, depth-1)})
	case n == 2:
		return record.NewObject([]record.Field{{Name: key, Value: anyValue(r, key, depth-1)}}).AsElement().AsLone()
	}
	return record.NewRow([]record.Field{{Name: "id", Value: anyValue(r, key, 0)}, {Name: "name", Value: anyValue(r, key, depth-1)}})
}

func TestAStoreAgreesWithAMap(t *testing.T) {
	t.Run("small", func(t *testing.T) { compareWithMap(t, 0) })
	t.Run("large enough to be packed", func(t *testing.T) { compareWithMap(t, 1100) })
}

// compareWithMap changes a store at random, after it has been given so many kilobytes.
func compareWithMap(t *testing.T, kilobytes int) {
	r := rand.New(rand.NewPCG(1, 2))
	var store record.Store
	want := map[string]string{}
	for i := range kilobytes {
		key, v := fmt.Sprint(i), record.NewText(strings.Repeat("x", 1<<10))
		store.Set(key, v)
		want[key] = spell(v)
	}
	for range 5000 {
		key := strings.Repeat("k", r.IntN(300))
		before, found := store.Entry(new(record.Arena), key)
		spelled, had := want[key]
		if r.IntN(4) == 0 {
			store.Delete(key)
			delete(want, key)
		} else {
			v := anyValue(r, key, 3)
			want[key] = spell(v)
			if store.Set(key, v) != had {
				t.Fatalf("Set does not report that the key was there: %v", had)
			}
		}
		// A value that was looked up outlives its entry.
		if found != had || had && spell(before) != spelled || store.Len() != len(want) {
			t.Fatalf("got %s, %v of %d entries; want %s, %v of %d", spell(before), found, store.Len(), spelled, had, len(want))
		}
	}
	got := map[string]string{}
	for key, v := range store.All() {
		got[key] = spell(v)
	}
	if !maps.Equal(got, want) {
		t.Error("All differs from what was stored")
	}
}

func TestAStoreTakesAKeyLargerThanABlock(t *testing.T) {
	var store record.Store
	keys := []string{"a", strings.Repeat("k", 3<<20), "b"}
	for i, key := range keys {
		store.Set(key, record.NewInt(int64(i)))
	}
	for i, key := range keys {
		if v, _ := store.Entry(nil, key); spell(v) != spell(record.NewInt(int64(i))) {
			t.Errorf("key %d has %s", i, spell(v))
		}
	}
}
