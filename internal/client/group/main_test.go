package group

import (
	"testing"

	"kafka-adapter/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
