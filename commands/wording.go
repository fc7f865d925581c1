package commands

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const hidden = "[hidden]"

// usage returns an error of the user's, with its fix if there is one.
// login matches the user and password in an address, and query a URL's query.
var (
	login = regexp.MustCompile(`(^|//|,)[^/,]*:[^/]*@`)
	query = regexp.MustCompile(`(://[^?]*\?).*`)
)

// display returns a value that is not secret as it may be shown.
func display(value string) string {
	value = login.ReplaceAllString(value, "${1}"+hidden)
	return strings.ReplaceAll(query.ReplaceAllString(value, "${1}"+hidden), hole, "{computed}")
}

// quote returns a value for a message: short, and on one line.
func quote(value string) string {
	const longest = 80
	value = display(value)
	if utf8.RuneCountInString(value) > longest {
		value = fmt.Sprintf("%.*s...", longest, value)
	}
	// Backslashes stay single, since they are mostly those of Windows paths.
	return strings.ReplaceAll(strconv.Quote(value), `\\`, `\`)
}
