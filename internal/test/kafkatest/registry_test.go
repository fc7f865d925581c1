package kafkatest_test

import (
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"kafka-adapter/internal/test/kafkatest"
)

func TestOnlyTheRealRegistryEnforcesCompatibility(t *testing.T) {
	client, err := sr.NewClient(sr.URLs(kafkatest.Registry(t)), sr.HTTPClient(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}))
	if err != nil {
		t.Fatal(err)
	}
	ctx := kafkatest.Context(t)
	if _, err := client.RegisterSchema(ctx, "orders-value", sr.Schema{Schema: `"string"`}, -1, -1); err != nil {
		t.Fatal(err)
	}
	if err := client.SetCompatibility(ctx, sr.SetCompatibility{Level: sr.CompatBackward}, "orders-value")[0].Err; err != nil {
		t.Fatal(err)
	}
	_, err = client.RegisterSchema(ctx, "orders-value", sr.Schema{Schema: `"int"`}, -1, -1)
	if refused := err != nil; refused != kafkatest.IsReal() {
		t.Errorf("an int after a string: %v", err)
	}
	t.Log(err)
}
