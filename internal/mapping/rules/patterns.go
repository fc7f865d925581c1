package rules

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"kafka-adapter/internal/format/record"
)

// patternFunctions take a regular expression as their second argument.
var patternFunctions = map[string]function{
	"regexReplace": {3, 3, regexReplace},
	"regexExtract": {2, 3, regexExtract},
}

var patterns = memo[*regexp.Regexp]{build: regexp.Compile}

// matches is the operator of that name, for a pattern that is computed.
func matches(text, source string) (bool, error) {
	pattern, err := patterns.get(source)
	if err != nil {
		return false, err
	}
	return pattern.MatchString(text), nil
}

func regexReplace(c *call) value {
	text, replacement := c.text(0), c.text(2)
	pattern, err := patterns.get(c.text(1))
	if !c.succeeds(err) || !c.succeeds(checkReferences(pattern, replacement)) {
		return value{}
	}
	// Only a result that might be too large is worth a first pass.
	references := strings.Count(replacement, "$")
	if (len(text)+1)*(1+len(replacement)+references) > record.MaxSize {
		count, matched := 0, 0
		pattern.ReplaceAllStringFunc(text, func(match string) string {
			count, matched = count+1, matched+len(match)
			return ""
		})
		if !c.fits(len(text)+(references-1)*matched, count, len(replacement)) {
			return value{}
		}
	}
	return c.args[0].Content().Derive(pattern.ReplaceAllString(text, replacement))
}

// checkReferences refuses a group that the pattern lacks, as in $1x, for which Go would put nothing.
func checkReferences(pattern *regexp.Regexp, replacement string) error {
	if !strings.Contains(replacement, "$") {
		return nil
	}
	reference, err := patterns.get(`\$(?:\$|([\pL\d_]+)|\{([\pL\d_]+)\})`)
	if err != nil {
		return err
	}
	for _, found := range reference.FindAllStringSubmatch(replacement, -1) {
		if name := found[1] + found[2]; name != "" && groupIndex(pattern, name) < 0 {
			return hinted("write ${1} where a letter or a digit follows, and $$ for a dollar sign", "the pattern has no group %s", record.Excerpt(name))
		}
	}
	return nil
}

// groupIndex finds a group by its number or its name, or returns -1.
func groupIndex(pattern *regexp.Regexp, name string) int {
	if n, err := strconv.Atoi(name); err == nil && n <= pattern.NumSubexp() && strconv.Itoa(n) == name {
		return n
	}
	return pattern.SubexpIndex(name)
}

func regexExtract(c *call) value {
	text := c.text(0)
	pattern, err := patterns.get(c.text(1))
	if !c.succeeds(err) {
		return value{}
	}
	group := min(pattern.NumSubexp(), 1)
	if c.has(2) {
		name := argument(c, 2, toKey)
		if group = groupIndex(pattern, name); group < 0 {
			return c.fail(fmt.Errorf("the pattern has no group %s", record.Excerpt(name)))
		}
	}
	at := pattern.FindStringSubmatchIndex(text)
	if at == nil || at[2*group] < 0 {
		return value{}
	}
	return c.part(text[at[2*group]:at[2*group+1]])
}
