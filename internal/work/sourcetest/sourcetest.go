// Package sourcetest gives the folder's test the suite of package cardtest.
package sourcetest

import "kafka-adapter/internal/card/cardtest"

// Messages is cardtest.Messages.
const Messages = cardtest.Messages

// Run is cardtest.RunSource.
var Run = cardtest.RunSource
