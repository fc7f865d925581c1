package overrides

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafka-adapter/internal/fault"
)

var (
	cardOption = regexp.MustCompile(`^-([IO])([AM]KAFKA|F|E)([0-9].*)?$`)
	cardNumber = regexp.MustCompile(`^[0-9]{1,6}`)
	cardLetter = regexp.MustCompile(`^(?:\+|R([0-9]{1,6}):([0-9]{1,6}(?:\.[0-9]{1,3})?)|S([0-9]{1,9})|PM|PB|AF|AI|B|!?W)`)
	// engineOption tunes ITX's own engine: its work area, paging and batch mode.
	engineOption = regexp.MustCompile(`^-(?:W[MD][UDM]*(?:=.*)?|P[0-9:]*|B)$`)
	otherAdapter = regexp.MustCompile(`^-[IO](?:[AM][A-Z]|D[0-9])`)
)

const optionsHint = "the options are -IAKAFKAn, -OAKAFKAn, -IFn, -OFn, -IEn, -OEn and -AE; a card's commands go in one pair of quotes"

// option reads one option, with the words that belong to it, into set.
func (p *parser) option(word string, set *Set) error {
	word = "-" + trimDash(word)
	upper := strings.ToUpper(word)
	name, file, hasFile := strings.Cut(word, "=")
	switch {
	case cardOption.MatchString(upper):
		return p.card(word, cardOption.FindStringSubmatch(upper), set)
	case strings.EqualFold(name, "-AE"):
		if hasFile && file == "" {
			return fault.New(fault.Usage, "-AE= lacks its file")
		}
		set.Audit, set.AuditFile = true, unquote(file)
		return nil
	case engineOption.MatchString(upper):
		return nil
	case strings.HasPrefix(word, "--"):
		return misplacedFlag(word)
	case strings.ContainsAny(word, " \t\n"):
		return fault.Hint(fault.New(fault.Usage, "%s shares one argument with other words", optionName(word)),
			"quote only the value: -IAKAFKA1 '-TP orders'")
	case otherAdapter.MatchString(upper):
		return fault.Hint(fault.New(fault.Usage, "%s names an adapter other than KAFKA", optionName(word)), optionsHint)
	}
	return fault.Hint(fault.New(fault.Usage, "the option %s is not supported", optionName(word)), optionsHint)
}

func misplacedFlag(word string) error {
	return fault.Hint(fault.New(fault.Usage, "%s is no override", optionName(word)),
		"options with two dashes go before the first map, on the command line")
}

func (p *parser) card(word string, match []string, set *Set) error {
	card := Card{Option: optionName(word), Output: match[1] == "O", Alias: aliasOf(match[2])}
	rest := match[3]
	if rest == "" && len(p.words) > 0 && cardNumber.MatchString(p.words[0]) {
		card.Option += " " + optionName(p.words[0])
		rest = strings.ToUpper(p.take())
	}
	digits := cardNumber.FindString(rest)
	if digits == "" {
		return fault.Hint(fault.New(fault.Usage, "%s lacks a card number", card.Option), "write %s1 for the first card", card.Option)
	}
	card.Number, _ = strconv.Atoi(digits) // the pattern allows only a few digits
	size, err := readLetters(rest[len(digits):], &card, set)
	if err == nil {
		err = p.cardValue(&card, size)
	}
	if err != nil {
		return fault.New(fault.Usage, "%s: %w", card.Option, err)
	}
	if i := slices.IndexFunc(set.Cards, func(c Card) bool { return c.Output == card.Output && c.Number == card.Number }); i >= 0 {
		return fault.New(fault.Usage, "%s and %s override the same card", set.Cards[i].Option, card.Option)
	}
	set.Cards = append(set.Cards, card)
	return nil
}

func aliasOf(name string) string {
	switch name {
	case "F":
		return File
	case "E":
		return Echo
	}
	return Kafka
}

// readLetters applies what follows the card number, and returns the size that S gives, or -1.
func readLetters(letters string, card *Card, set *Set) (size int, err error) {
	size = -1
	for letters != "" && err == nil {
		match := cardLetter.FindStringSubmatch(letters)
		if match == nil {
			return 0, unknownLetters(letters)
		}
		letters = letters[len(match[0]):]
		switch letter := match[0]; {
		case letter == "+" && (!card.Output || card.Alias != File):
			err = fmt.Errorf("+ appends to an output file, so it goes with -OF%d", card.Number)
		case letter == "+":
			card.Append = true
		case letter[0] == 'R':
			card.Retry.Attempts, _ = strconv.Atoi(match[1])
			card.Retry.Interval, err = time.ParseDuration(match[2] + "s")
		case letter[0] == 'S' && (card.Output || card.Alias != Echo):
			err = fmt.Errorf("%s gives the size of inline data, so it goes with -IE%d", letter, card.Number)
		case letter[0] == 'S':
			size, err = strconv.Atoi(match[3])
		case letter == "PM":
			err = set.useScope(MapScope)
		case letter == "PB":
			err = set.useScope(BurstScope)
		case letter == "AF", letter == "AI":
			card.FailOnWarning = letter == "AF"
		}
	}
	return size, err
}

func unknownLetters(letters string) error {
	if strings.HasPrefix(letters, "PC") {
		return fault.Hint(errors.New("card scope (PC) is not supported"), "a map's cards commit together: use PM or PB")
	}
	if strings.ContainsAny(letters, " \t\n") {
		return fault.Hint(errors.New("it shares one argument with its value"), "quote only the value: -IAKAFKA1 '-TP orders'")
	}
	return fault.Hint(fmt.Errorf("the letters %s are not supported", optionName(letters)), "after the number come +, Rn:s, B, PM, PB, AF and AI")
}

func (s *Set) useScope(scope Scope) error {
	if s.Scope != "" && s.Scope != scope {
		return fault.Hint(errors.New("PM and PB are both given"), "a map's cards commit together, so choose one")
	}
	s.Scope = scope
	return nil
}

func (p *parser) cardValue(card *Card, size int) (err error) {
	switch {
	case card.Output && card.Alias == Echo:
		return nil
	case len(p.words) == 0, size < 0 && cardOption.MatchString(strings.ToUpper(p.words[0])):
		return errors.New("its value is missing")
	case size >= 0:
		card.Value, err = p.takeSized(size)
		return err
	}
	card.Value = p.takeQuoted()
	if card.Alias != Echo && card.Value == "." {
		card.Value, card.Keep = "", true
	} else if card.Alias == File && card.Value == "" {
		return errors.New("its path is empty")
	}
	return nil
}
