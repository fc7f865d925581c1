package group

import (
	"testing"

	"kafka-adapter/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
