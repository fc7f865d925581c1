package schema

import (
	"strconv"
	"strings"
)

// Latest stands for a subject's newest version.
const Latest = -1

// SplitSubject reads subject or subject:version. The version is 0 if none is given.
func SplitSubject(text string) (subject string, version int) {
	at := strings.LastIndexByte(text, ':')
	if at > 0 && strings.EqualFold(text[at+1:], "latest") {
		return text[:at], Latest
	}
	if version, err := strconv.Atoi(text[at+1:]); at > 0 && err == nil && version > 0 {
		return text[:at], version
	}
	return text, 0
}

// contextOf returns the ":.eu:" of ":.eu:orders-value", or "" if the subject names no context.
// A context is a part of a registry with its own subjects and its own ids.
func contextOf(subject string) string {
	rest, named := strings.CutPrefix(subject, ":.")
	if !named {
		return ""
	}
	name, _, _ := strings.Cut(rest, ":")
	return ":." + name + ":"
}

// inContextOf puts the subject of a reference in its parent's context, unless it names its own.
func inContextOf(parent, subject string) string {
	if contextOf(subject) != "" {
		return subject
	}
	return contextOf(parent) + subject
}
