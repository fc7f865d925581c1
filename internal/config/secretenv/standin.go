package secretenv

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// standInPrefix begins each stand-in. It suits a host, a topic and a password alike.
const standInPrefix = "not-set-"

// ErrStandIn says that settings could not be judged, since a stand-in is among them.
var ErrStandIn = errors.New("a secret is missing")

var standIns struct {
	sync.Mutex
	warn  func(text string) // nil unless they are allowed
	named []string
	uses  int
}

// StandIn lets the rest of this process go on without the secrets that are missing. Warn hears of each once.
func StandIn(warn func(text string)) {
	standIns.Lock()
	defer standIns.Unlock()
	standIns.warn = warn
}

// Substitute returns the stand-in for a form such as env:PASSWORD, or false if there must be none.
func Substitute(form string) (string, bool) {
	standIns.Lock()
	defer standIns.Unlock()
	if standIns.warn == nil {
		return "", false
	}
	standIns.uses++
	if !slices.Contains(standIns.named, form) {
		standIns.named = append(standIns.named, form)
		standIns.warn("%" + form + "% is missing here, so what depends on it is not checked")
	}
	return standInPrefix + strconv.Itoa(slices.Index(standIns.named, form)+1), true
}

// Substitutions counts the stand-ins that have been given out.
func Substitutions() int {
	standIns.Lock()
	defer standIns.Unlock()
	return standIns.uses
}

// HoldsStandIn reports whether a stand-in has gone into text.
func HoldsStandIn(text string) bool {
	return Substitutions() > 0 && strings.Contains(text, standInPrefix)
}
