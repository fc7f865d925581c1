package copybook

import (
	"regexp"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
)

// Mask is the picture of an edited number.
type Mask struct {
	// Symbols has one for each byte, and V. Its decimal mark is a point, and CR and DB are in lower case.
	Symbols string
	// Floating is the +, - or $ that moves up to the first digit, or 0. All but the first of them stand for digits.
	Floating byte
	// DecimalComma says that point and comma trade places in the data.
	DecimalComma bool
	// Overpunched says that the last digit carries the sign.
	Overpunched bool
}

// longestNumber bounds the symbols of a number's picture.
const longestNumber = 100

var (
	symbolPattern = regexp.MustCompile(`^([AX9SVPZB0/*$+,.-]|CR|DB)(?:\((\d{1,7})\))?`)
	numberPattern = regexp.MustCompile(`^S?(9*V?9*|V?P+9+|9+P+V?)$`)
	editedPattern = regexp.MustCompile(`^[S+-]?B*\$?[9Z*$+,B-]*[.V]?[9Z*$+B-]*(cr|db)?$`)
	commaPattern  = regexp.MustCompile(`^[^,]*\.[^,]*,[^.,]*$|^[^,.]*,([9Z]{1,2}|[9Z]{4,})[^9Z,.]*$`)
)

// expand spells out the repeats of a picture. Of a long one it gives only the start, and the length.
func (it *Item) expand() (symbols string, length int, _ error) {
	for rest := it.picture; rest != ""; {
		match := symbolPattern.FindStringSubmatch(rest)
		if match == nil {
			return "", 0, fault.Hint(it.mistake("cannot read the picture %s from %s on", record.Excerpt(it.picture), record.Excerpt(rest)),
				"write X(n) for n bytes of text, or a number such as S9(7)V99")
		}
		rest = rest[len(match[0]):]
		symbol, count := match[1], 1
		if match[2] != "" {
			count, _ = strconv.Atoi(match[2]) // it has only digits
		}
		if len(symbol) == 2 {
			symbol = strings.ToLower(symbol)
		}
		length += count * len(symbol)
		if count == 0 || length > MaxRecord {
			return "", 0, it.mistake("a picture's length is from 1 to the limit of %d", MaxRecord)
		}
		if len(symbols) <= longestNumber || !strings.Contains(symbols, symbol) {
			symbols += strings.Repeat(symbol, min(count, longestNumber+1))
		}
	}
	return symbols, length, nil
}

// measure gives a field its kind and size.
func (it *Item) measure() error {
	it.Type = strings.TrimSpace(it.picture + " " + strings.TrimPrefix(it.usage, usageDisplay))
	if size, isFloat := map[string]int{usageSingle: 4, usageDouble: 8}[it.usage]; isFloat {
		it.Kind, it.Size = Float, size
		return nil
	}
	if it.picture == "" {
		return it.mistake("it has neither a picture nor fields below it")
	}
	symbols, length, err := it.expand()
	switch {
	case err != nil:
		return err
	case numberPattern.MatchString(symbols):
		it.measureNumber(symbols)
	case it.usage != "" && it.usage != usageDisplay:
		return it.mistake("%s needs a picture of 9, S, V and P, not %s", it.usage, record.Excerpt(it.picture))
	case isText(symbols):
		it.Kind, it.Size = Text, length
		return nil
	default:
		if !it.measureEdited(symbols) {
			return it.mistake("%s is not a picture of text or of a number", record.Excerpt(it.picture))
		}
	}
	if it.Digits == 0 || max(it.Digits, it.Scale, it.Digits-it.Scale) > MaxDigits || length > longestNumber {
		return fault.Hint(it.mistake("a number has from 1 to the limit of %d digits", MaxDigits), "read a longer one as text, with X(n)")
	}
	return nil
}

// isText includes dates such as 99/99/99 and 99.99.9999.
func isText(symbols string) bool {
	isDate := strings.ContainsAny(symbols, "/0") || strings.Count(symbols, ".") > 1 && !strings.Contains(symbols, ",")
	return (isDate || strings.ContainsAny(symbols, "AX")) && !strings.ContainsAny(symbols, "SVP")
}

func (it *Item) measureNumber(symbols string) {
	symbols, it.Signed = strings.CutPrefix(symbols, "S")
	it.Digits = strings.Count(symbols, "9")
	zeros := strings.Count(symbols, "P")
	_, fraction, _ := strings.Cut(symbols, "V")
	switch {
	case zeros == 0:
		it.Scale = len(fraction)
	case symbols[0] == '9':
		it.Scale = -zeros
	default:
		it.Scale = zeros + it.Digits
	}
	switch it.usage {
	case usagePacked:
		it.Kind, it.Size = Packed, it.Digits/2+1
	case usageBinary:
		it.Kind, it.Size = Binary, binarySize(it.Digits)
	case usageNative:
		it.Kind, it.Size = Native, binarySize(it.Digits)
	default:
		it.Kind, it.Size = Zoned, it.Digits
		if it.SignSeparate {
			it.Signed = true
			it.Size++
		}
	}
}

func binarySize(digits int) int {
	switch {
	case digits <= 4:
		return 2
	case digits <= 9:
		return 4
	case digits <= 18:
		return 8
	}
	// Beyond IBM's sizes, it takes the fewest bytes that hold the digits and a sign.
	const bitsPerThousandDigits = 3322
	return (digits*bitsPerThousandDigits/1000+1)/8 + 1
}

func (it *Item) measureEdited(symbols string) (ok bool) {
	mask := &it.Mask
	// A copybook cannot say DECIMAL-POINT IS COMMA, but a picture such as Z.ZZ9,99 shows it.
	mask.DecimalComma = commaPattern.MatchString(symbols)
	if mask.DecimalComma {
		symbols = strings.NewReplacer(".", ",", ",", ".").Replace(symbols)
	}
	if !editedPattern.MatchString(symbols) {
		return false
	}
	symbols, mask.Overpunched = strings.CutPrefix(symbols, "S")
	if mask.Overpunched && (it.hasSign || !strings.HasSuffix(symbols, "9")) {
		return false
	}
	digitSymbols := "9Z*"
	for _, symbol := range []string{"+", "-", "$"} {
		if strings.Count(symbols, symbol) < 2 {
			continue
		}
		before, _, _ := strings.Cut(symbols, symbol)
		if mask.Floating != 0 || strings.ContainsAny(before, "9Z*.V") {
			return false
		}
		mask.Floating = symbol[0]
		digitSymbols += symbol
		it.Digits--
	}
	_, fraction, _ := strings.Cut(strings.Replace(symbols, "V", ".", 1), ".")
	for _, symbol := range digitSymbols {
		it.Digits += strings.Count(symbols, string(symbol))
		it.Scale += strings.Count(fraction, string(symbol))
	}
	signs := 0
	for _, has := range []bool{mask.Overpunched, strings.Contains(symbols, "+"), strings.Contains(symbols, "-"), strings.ContainsAny(symbols, "cd")} {
		if has {
			signs++
		}
	}
	mask.Symbols = symbols
	it.Kind, it.Size = Edited, len(symbols)-strings.Count(symbols, "V")
	it.Signed = signs > 0
	it.BlankWhenZero = it.BlankWhenZero || !strings.ContainsAny(symbols, "9*")
	return signs <= 1
}
