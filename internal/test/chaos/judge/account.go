package judge

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafka-adapter/internal/test/chaos/check"
)

// account returns nil unless r is an audit record whose key is its id, or its place if it has no id.
func account(r *kgo.Record) *check.Account {
	if !bytes.HasPrefix(r.Value, []byte(`{"version":1,`)) {
		return nil
	}
	var a check.Account
	if json.Unmarshal(r.Value, &a) != nil || cmp.Or(a.ID, a.From) != string(r.Key) {
		return nil
	}
	return &a
}
