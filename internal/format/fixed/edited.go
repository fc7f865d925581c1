package fixed

import (
	"bytes"
	"strings"
)

// swapMarks gives the point for the comma and the reverse, if the picture has a decimal comma.
func swapMarks(n *node, char byte) byte {
	if n.Mask.DecimalComma && (char == '.' || char == ',') {
		return '.' + ',' - char
	}
	return char
}

// signOf returns what the symbol + or - prints.
func signOf(symbol byte, negative bool) byte {
	switch {
	case negative:
		return '-'
	case symbol == '+':
		return '+'
	}
	return ' '
}

// readEdited reads a printed number. If its picture has a point, it may stand anywhere in the field.
func (c *charset) readEdited(digits []byte, n *node, field []byte) (_ []byte, negative, ok bool) {
	symbols := n.Mask.Symbols
	var room [2 * maxDigits]byte
	chars := room[:0]
	for _, b := range field {
		chars = append(chars, swapMarks(n, c.ascii[b]))
	}
	if n.Mask.Overpunched {
		last := len(field) - 1
		chars[last], negative, ok = c.readOverpunch(field[last])
		if !ok {
			return nil, false, false
		}
	}
	chars, minus := cutSign(chars, symbols)
	whole, fraction, hasPoint := bytes.Cut(chars, []byte("."))
	starred := strings.Contains(symbols, "*") && bytes.IndexByte(field, c.native['*']) >= 0
	if starred && len(bytes.Trim(fraction, "*")) == 0 {
		fraction = nil
	}
	onlyStars := starred && len(chars) == 0
	if hasPoint != strings.Contains(symbols, ".") && !onlyStars || len(fraction) > n.Scale {
		return nil, false, false
	}
	for _, char := range whole {
		isInserted := char == ',' && strings.Contains(symbols, ",") || char == ' ' && strings.Contains(symbols, "B")
		if !isInserted {
			digits = append(digits, char)
		}
	}
	digits = append(digits, fraction...)
	if len(digits) == 0 && !starred || len(bytes.Trim(digits, "0123456789")) > 0 {
		return nil, false, false
	}
	for i := len(fraction); hasPoint && i < n.Scale; i++ {
		digits = append(digits, '0')
	}
	return digits, negative || minus, len(bytes.TrimLeft(digits, "0")) <= n.Digits
}

// cutSign drops what stands around a number's digits: spaces, one sign, and the picture's $ and *.
func cutSign(chars []byte, symbols string) (_ []byte, negative bool) {
	padding := " "
	if strings.ContainsAny(symbols, "$*") {
		padding = " $*"
	}
	chars = bytes.TrimRight(bytes.TrimLeft(chars, padding), " ")
	for _, sign := range []string{"-", "+", "CR", "DB"} {
		if len(sign) == 2 && !strings.HasSuffix(symbols, strings.ToLower(sign)) {
			continue
		}
		rest, found := bytes.CutSuffix(chars, []byte(sign))
		if !found {
			rest, found = bytes.CutPrefix(chars, []byte(sign))
		}
		if found {
			return bytes.TrimRight(bytes.TrimLeft(rest, padding), " "), sign != "+"
		}
	}
	return chars, false
}

// writeEdited prints a number as COBOL's MOVE does.
func (c *charset) writeEdited(n *node, field, digits []byte, negative bool) {
	mask := n.Mask
	padding := byte(' ')
	if strings.Contains(mask.Symbols, "*") {
		padding = '*'
	}
	if len(digits) == 0 && padding == '*' && !strings.Contains(mask.Symbols, "9") {
		fill(field, c.native['*'])
		if point := strings.IndexByte(mask.Symbols, '.'); point >= 0 {
			field[point] = c.native[swapMarks(n, '.')]
		}
		return
	}
	out := field[:0]
	position := 0
	floats := false      // the first floating symbol has been passed
	significant := false // leading zeros have ended
	begin := func() {
		if floats && !significant {
			out[len(out)-1] = printed(mask.Floating, negative)
		}
		significant = true
	}
	for _, symbol := range []byte(mask.Symbols) {
		switch {
		case symbol == mask.Floating && !floats:
			floats = true
			out = append(out, ' ')
		case symbol == '9' || symbol == 'Z' || symbol == '*' || symbol == mask.Floating:
			digit := digitAt(digits, n.Digits, position)
			position++
			if digit != '0' || symbol == '9' {
				begin()
			}
			if !significant {
				digit = padding
			}
			out = append(out, digit)
		case symbol == 'V':
			begin()
		case symbol == '.':
			begin()
			out = append(out, symbol)
		case (symbol == ',' || symbol == 'B') && !significant:
			out = append(out, padding)
		default:
			out = append(out, printed(symbol, negative))
		}
	}
	lastDigit := out[len(out)-1]
	for i, char := range out {
		field[i] = c.native[swapMarks(n, char)]
	}
	if mask.Overpunched {
		field[len(field)-1] = c.overpunch(lastDigit, negative)
	}
}

// printed returns the character of a symbol that stands for no digit.
func printed(symbol byte, negative bool) byte {
	isCredit := symbol >= 'a' // a letter of CR or DB
	switch {
	case symbol == '+' || symbol == '-':
		return signOf(symbol, negative)
	case isCredit && negative:
		return symbol - 'a' + 'A'
	case isCredit || symbol == 'B':
		return ' '
	}
	return symbol
}
