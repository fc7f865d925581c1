package replay

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
)

// detail finds what often differs between two failures of one kind: quoted text, and words with a digit.
var detail = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B'[^']*'\B|[\pL\d_-]*\d(?:[\pL\d_.:-]*[\pL\d])?`)
})

// Counts is how many messages are in each state.
type Counts struct {
	Waiting, Unsure, Replayed int
}

func (c *Counts) add(state State) {
	switch state {
	case Waiting:
		c.Waiting++
	case Unsure:
		c.Unsure++
	case Replayed:
		c.Replayed++
	}
}

// Group is the messages whose reasons differ only in their details.
type Group struct {
	Counts
	ID string

	common  []string // the text around the details
	details []string
	newest  messageID
}

func groupID(reason string) string {
	sum := sha256.Sum256([]byte(detail().ReplaceAllLiteralString(reason, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func newGroup(reason string, id messageID) *Group {
	return &Group{ID: groupID(reason), common: detail().Split(reason, -1), details: detail().FindAllString(reason, -1), newest: id}
}

func (g *Group) add(reason string, id messageID, state State) {
	g.Counts.add(state)
	for i, text := range detail().FindAllString(reason, len(g.details)) {
		if text != g.details[i] {
			g.details[i] = "…"
		}
	}
	if id.compare(g.newest) > 0 {
		g.newest = id
	}
}

// Reason returns what the reasons have in common, with "…" where they differ.
func (g *Group) Reason() string {
	var text strings.Builder
	for i, part := range g.common {
		text.WriteString(part)
		if i < len(g.details) {
			text.WriteString(g.details[i])
		}
	}
	return text.String()
}

// Newest names the group's newest message, for Shelf.SendGroup.
func (g *Group) Newest() string { return g.newest.String() }
