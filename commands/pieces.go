package commands

import (
	"errors"
	"path/filepath"
	"strings"
)

// eachHole calls visit with the number of each hole and the pattern up to it.
func eachHole(pattern string, visit func(i int, before string)) {
	for i, at := 0, 0; at < len(pattern); at++ {
		if pattern[at] == hole[0] {
			visit(i, pattern[:at])
			i++
		}
	}
}

// A pieceRule refuses computed pieces that would change the shape of a value.
// pattern is the value with its holes, and value is the result of filling them.
type pieceRule func(pattern string, pieces []string, value string) error

func anyPiece(string, []string, string) error { return nil }

func topicPiece(pattern string, pieces []string, _ string) (err error) {
	eachHole(pattern, func(i int, before string) {
		item := before[strings.LastIndexFunc(before, isListSeparator)+1:]
		switch piece := pieces[i]; {
		case piece == "":
			err = errors.New("a computed part is empty")
		case strings.Contains(item, ":") && !allDigits(piece):
			err = errors.New("a computed partition or offset holds digits only")
		case strings.ContainsFunc(piece, notNameRune):
			err = errTopicRunes
		case item == "" && piece[0] == '-':
			err = errors.New("a computed name cannot begin with a dash")
		}
	})
	return err
}

func serverPiece(_ string, pieces []string, _ string) error {
	for _, piece := range pieces {
		if piece == "" || strings.Contains(piece, "/") || strings.ContainsFunc(piece, isListSeparator) {
			return errors.New("a computed part holds one host, one port or one host:port")
		}
	}
	return nil
}

func headerPiece(pattern string, pieces []string, _ string) error {
	name, _, found := strings.Cut(pattern, "=")
	if !found {
		return errors.New("the = of name=value must be written out")
	}
	for _, piece := range pieces[:strings.Count(name, hole)] {
		if strings.Contains(piece, "=") {
			return errors.New("a computed name cannot hold =")
		}
	}
	return nil
}

// pathPiece goes by the rules of every system, so that a map behaves the same on all.
func pathPiece(pattern string, pieces []string, value string) error {
	for _, piece := range pieces {
		if strings.ContainsAny(piece, `/\:`) || strings.ContainsFunc(piece, func(r rune) bool { return r < ' ' }) {
			return errors.New(`a computed part of a path cannot hold /, \, : or a control character`)
		}
	}
	elements := func(path string) []string { return strings.Split(strings.ReplaceAll(path, `\`, "/"), "/") }
	names := elements(value)
	for i, element := range elements(pattern) {
		name := names[i]
		if strings.Contains(element, hole) && (strings.Trim(name, ". ") == "" || name == "~" || !filepath.IsLocal(name)) {
			return errors.New("a computed part of a path must name something inside its folder")
		}
	}
	return nil
}
