package control_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestMessagesAndActionsNeedATokenToBeSet(t *testing.T) {
	t.Parallel()
	s := serve(t, posed{}, "")
	s.SetReload(func() error { t.Error("it reloaded"); return nil })
	for _, line := range []string{"GET /message", "POST /retry", "POST /skip?discard=true", "POST /reload", "GET /errors", "GET /errors/message", "POST /replay"} {
		if code, text := s.send(line, nil, ""); code != http.StatusForbidden || !strings.Contains(text, "KAFKA_ADAPTER_TOKEN") {
			t.Errorf("%s: %d %s", line, code, text)
		}
	}
}
