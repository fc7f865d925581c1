package sqldb

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Syntax is how a dialect spells what all of them have.
type Syntax struct {
	NameQuote string // what Quote puts around a name
	ForUpdate string // the end of a query that locks its rows
	NoColumns string // the end of an INSERT that gives no column
	Override  string // what lets an INSERT give a value that the database would number itself

	Numbered        bool // placeholders are $1 and $2, and not question marks
	TypedParameters bool // Describe tells the types of parameters

	Backslashes    bool // a backslash escapes in any quoted text
	EscapeStrings  bool // a backslash escapes in E'text'
	DollarQuotes   bool // $tag$text$tag$
	Backticks      bool // `name`
	Brackets       bool // [name]
	NestedComments bool
	HashComments   bool // # starts a comment, and -- does so only before a space
}

// Quote returns a name as SQL.
func (s Syntax) Quote(name string) string {
	return s.NameQuote + strings.ReplaceAll(name, s.NameQuote, s.NameQuote+s.NameQuote) + s.NameQuote
}

// QuoteTable returns a table's name as SQL. The schema may be empty.
func (s Syntax) QuoteTable(schema, name string) string {
	if schema == "" {
		return s.Quote(name)
	}
	return s.Quote(schema) + "." + s.Quote(name)
}

// placeholder spells the nth parameter, counted from 1.
func (s Syntax) placeholder(n int) string {
	if s.Numbered {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// Tokens yields the pieces of a statement: words, quoted text, comments and single characters.
func (s Syntax) Tokens(sql string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := sql; rest != ""; {
			_, n := s.token(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

type tokenKind int

const (
	tokenOther tokenKind = iota
	tokenBlank           // white space or a comment
	tokenWord
	tokenQuoted
	tokenParameter
	tokenUnclosed
)

// token returns the kind and the length of the token that sql starts with.
func (s Syntax) token(sql string) (tokenKind, int) {
	switch c := sql[0]; {
	case c <= ' ':
		return tokenBlank, 1
	case s.startsLineComment(sql):
		line, _, _ := strings.Cut(sql, "\n")
		return tokenBlank, len(line)
	case strings.HasPrefix(sql, "/*"):
		return s.blockComment(sql)
	case c == '\'' || c == '"':
		return quoted(sql, 0, s.Backslashes)
	case c == '`' && s.Backticks:
		return quoted(sql, 0, false)
	case c == '[' && s.Brackets:
		return enclosed(sql, 1, "]")
	case s.EscapeStrings && (strings.HasPrefix(sql, "E'") || strings.HasPrefix(sql, "e'")):
		return quoted(sql, 1, true)
	case c == '$' && s.DollarQuotes:
		end := 1 + nameLength(sql[1:])
		if strings.HasPrefix(sql[end:], "$") {
			return enclosed(sql, end+1, sql[:end+1])
		}
	case strings.HasPrefix(sql, "::"):
		return tokenOther, 2
	case c == ':' && nameLength(sql[1:]) > 0:
		return tokenParameter, 1 + nameLength(sql[1:])
	case isLetter(c) || isDigit(c):
		n := 1
		for n < len(sql) && (isLetter(sql[n]) || isDigit(sql[n]) || sql[n] == '$') {
			n++
		}
		return tokenWord, n
	}
	return tokenOther, 1
}

func (s Syntax) startsLineComment(sql string) bool {
	dashes := strings.HasPrefix(sql, "--")
	if s.HashComments {
		return sql[0] == '#' || dashes && (len(sql) == 2 || sql[2] <= ' ')
	}
	return dashes
}

func (s Syntax) blockComment(sql string) (tokenKind, int) {
	depth := 1
	for i := 2; i+1 < len(sql); i++ {
		switch pair := sql[i : i+2]; {
		case pair == "*/":
			depth--
			i++
		case pair == "/*" && s.NestedComments:
			depth++
			i++
		}
		if depth == 0 {
			return tokenBlank, i + 1
		}
	}
	return tokenUnclosed, len(sql)
}

// quoted measures text whose opening quote is at start. A doubled quote stands for one.
func quoted(sql string, start int, backslashes bool) (tokenKind, int) {
	quote := sql[start]
	for i := start + 1; i < len(sql); i++ {
		switch {
		case sql[i] == '\\' && backslashes, sql[i] == quote && i+1 < len(sql) && sql[i+1] == quote:
			i++
		case sql[i] == quote:
			return tokenQuoted, i + 1
		}
	}
	return tokenUnclosed, len(sql)
}

func enclosed(sql string, start int, closer string) (tokenKind, int) {
	n := strings.Index(sql[start:], closer)
	if n < 0 {
		return tokenUnclosed, len(sql)
	}
	return tokenQuoted, start + n + len(closer)
}

func nameLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || n > 0 && isDigit(s[n])) {
		n++
	}
	return n
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
