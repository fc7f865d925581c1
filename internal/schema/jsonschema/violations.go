package jsonschema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	library "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"kafka-adapter/internal/format/jsonscan"
	"kafka-adapter/internal/schema/datum"
)

// mostViolations is how many one error lists.
const mostViolations = 10

// describe lists the violations in the order of their places, so that the same data always gives the same error.
func describe(failure *library.ValidationError) error {
	found := violations(failure)
	slices.SortStableFunc(found, func(a, b *library.ValidationError) int {
		return slices.CompareFunc(a.InstanceLocation, b.InstanceLocation, compareSteps)
	})
	var texts []string
	for _, violation := range found[:min(len(found), mostViolations)] {
		texts = append(texts, describeOne(violation).Error())
	}
	if more := len(found) - mostViolations; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(slices.Compact(texts), "; "))
}

func compareSteps(a, b string) int {
	i, aIsIndex := indexOf(a)
	j, bIsIndex := indexOf(b)
	if aIsIndex && bIsIndex {
		return i - j
	}
	return strings.Compare(a, b)
}

func indexOf(step string) (int, bool) {
	index, err := strconv.Atoi(step)
	return index, err == nil && jsonscan.DigitsEnd(step, 0) == len(step)
}

func violations(failure *library.ValidationError) (found []*library.ValidationError) {
	if len(failure.Causes) == 0 {
		return []*library.ValidationError{failure}
	}
	for _, cause := range failure.Causes {
		own := violations(cause)
		switch failure.ErrorKind.(type) {
		case *kind.AnyOf, *kind.OneOf, *kind.Contains, *kind.MinContains:
			// Of several alternatives, the one that got furthest was probably meant.
			if found == nil || depth(own) > depth(found) {
				found = own
			}
		default:
			found = append(found, own...)
		}
	}
	return found
}

func depth(violations []*library.ValidationError) (deepest int) {
	for _, violation := range violations {
		deepest = max(deepest, len(violation.InstanceLocation))
	}
	return deepest
}

func describeOne(violation *library.ValidationError) error {
	err := fmt.Errorf("%.300s", violation.ErrorKind.LocalizedString(message.NewPrinter(language.English)))
	for _, step := range slices.Backward(violation.InstanceLocation) {
		if index, isIndex := indexOf(step); isIndex {
			err = datum.InItem(index, err)
		} else {
			err = datum.InField(step, err)
		}
	}
	return err
}
