package service

import (
	"fmt"
	"mime"
	"regexp"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/text"
)

// xmlEncoding finds the encoding in an XML declaration, after its first group.
var xmlEncoding = regexp.MustCompile(`^(\s*<\?xml\s[^>]*encoding\s*=\s*["'])[^"']+`)

// charset returns the one that a reply of text names, or "". Some servers name one for a PDF or an image too.
func (r *reply) charset() string {
	mediaType, parameters, _ := mime.ParseMediaType(r.header.Get("Content-Type")) // "" if there is none
	isXML := mediaType == "application/xml" || strings.HasSuffix(mediaType, "+xml")
	if strings.HasPrefix(mediaType, "text/") || isXML || r.isJSON() {
		return parameters["charset"]
	}
	return ""
}

// toUTF8 converts the body from the charset that the reply names, if it names one.
func (r *reply) toUTF8() {
	name := r.charset()
	if name == "" || len(r.body) == 0 {
		return
	}
	encoding, err := text.Named(name)
	var body []byte
	if err == nil {
		body, err = encoding.Transcode(r.body)
	}
	if err != nil {
		// The cause's own hint is about a card's encoding, which has no say here.
		r.unreadable = fault.Hint(fmt.Errorf("it does not fit its Content-Type: %s", err.Error()), "have the service name the charset that it writes")
		return
	}
	r.body, r.isUTF8 = body, true
	if encoding.Converts() {
		r.body = xmlEncoding.ReplaceAll(body, []byte("${1}UTF-8"))
	}
}
