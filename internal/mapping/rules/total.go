package rules

import "github.com/shopspring/decimal"

// Number evaluates a rule that must give a number, or text that can only mean one.
func (r *Rule) Number(s *State) (decimal.Decimal, error) {
	result, err := r.Eval(s)
	if err != nil {
		return decimal.Decimal{}, err
	}
	number, err := toNumber(result)
	if err != nil {
		return decimal.Decimal{}, s.Blame(r.start.wrap(err))
	}
	exact, ok := number.Decimal()
	if !ok {
		return decimal.Decimal{}, s.Blame(r.start.wrap(errDigits))
	}
	return exact, nil
}

// Text evaluates a rule that must give a single value, and spells that.
func (r *Rule) Text(s *State) (string, error) {
	result, err := r.Eval(s)
	if err != nil {
		return "", err
	}
	text, err := plainText(result)
	if err != nil {
		return "", s.Blame(r.start.wrap(err))
	}
	return text, nil
}
