package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/burst"
)

func TestOnlyAReplyThatFitsFlowsOn(t *testing.T) {
	const page = "\n<!DOCTYPE html><html><body>Please log in</body></html>"
	for _, c := range []struct {
		replyType, reply, format, settings, printed, want string
		class                                             fault.Class
	}{
		{"text/html; charset=utf-8", page, "json", "", "nil", "", fault.NeedsPerson},
		{"text/html", page, "xml", "", "p.body", "", fault.NeedsPerson},
		{"text/html", page, "json", "accept: [200]", "p.status", "200", fault.Unclassified},
		{"text/html", `{"id":1}`, "json", "", "p.body.id", "1", fault.Unclassified},
		{"text/plain", "OK", "json", "", "p.status", "200", fault.Unclassified},
		{"text/plain", "OK", "json", "", "p.body", "", fault.BadData},
		{"application/json", `{"id":`, "json", "", "[p.status, p]", "", fault.BadData},
		{"application/json", `{"id":1}`, "csv", "", "p.body.id", "1", fault.Unclassified},
	} {
		r := newRig(t, c.settings)
		r.replyType, r.reply = c.replyType, c.reply
		got, err := r.run(`{"a":1}`, `{name: p, service: wms, format: `+c.format+`, rule: order.value}`, c.printed)
		if got != c.want || fault.Classify(err) != c.class || (err == nil) != (c.class == fault.Unclassified) || len(r.requests) != 1 {
			t.Errorf("%+v: printed %s after %q, error %v", c, got, r.requests, err)
		}
	}
}

func TestAReplyIsReadInTheCharsetThatItNames(t *testing.T) {
	const (
		get      = `{name: p, rule: 'GET("HTTP", "wms:/a")'}`
		document = `<?xml version="1.0" encoding="ISO-8859-1"?><a>` + "\xe9</a>"
	)
	post := func(keys string) string { return `{name: p, service: wms, rule: order.value, ` + keys + `}` }
	for _, c := range []struct{ replyType, reply, output, printed, want string }{
		{"text/plain; charset=ISO-8859-1", "\xe9", get, "p", `"é"`},
		{`text/plain; Charset="windows-1252"`, "\x80", get, "p", `"€"`},
		{"application/json; charset=utf-16", "\xff\xfe\"\x00\xe9\x00\"\x00", get, "fromJSON(p)", `"é"`},
		{"application/xml; charset=ISO-8859-1", document, get, "fromXML(p).a", `"é"`},
		{"application/pdf; charset=ISO-8859-1", "\xe9", get, "toBase64(p)", `"6Q=="`},
		{"text/plain; charset=klingon", "a", get, "p", `unknown encoding "klingon"`},
		{"text/plain; charset=shift_jis", "\x81", get, "p", "is not Shift_JIS"},
		{"application/json; charset=latin1", "\"\xe9\"", post("format: json"), "p.body", `"é"`},
		{"application/json; charset=latin1", "\"\xe9\"", post("format: csv"), "p.body", `"é"`},
		{"text/csv; charset=utf-8", "a\né\n", post("format: csv, encoding: latin1"), "toJSON(p.body)", "é"},
		{"text/csv", "a\n\xe9\n", post("format: csv, encoding: latin1"), "toJSON(p.body)", "é"},
		{"text/xml; charset=ISO-8859-1", document, post("format: xml"), "p.body.a", `"é"`},
		{"text/plain; charset=klingon", "a", post("format: json"), "p.status", "200"},
	} {
		r := newRig(t, "")
		r.replyType, r.reply = c.replyType, c.reply
		got, err := r.run(`{"a":1}`, c.output, c.printed)
		if !strings.Contains(fmt.Sprint(got, err), c.want) || len(r.requests) != 1 {
			t.Errorf("%q: printed %s after %q, error %v", c, got, r.requests, err)
		}
	}
}

func TestTextNamesItsCharset(t *testing.T) {
	for keys, want := range map[string]string{"format: text": "text/plain; charset=utf-8", "format: text, encoding: latin1": "text/plain; charset=ISO-8859-1"} {
		r := newRig(t, "")
		if _, err := r.run(`"é"`, `{service: wms, `+keys+`, rule: order.value}`, "nil"); err != nil {
			t.Fatal(err)
		}
		if got := r.headers[0].Get("Content-Type"); got != want {
			t.Errorf("%s sent %s", keys, got)
		}
	}
}

func TestTwoItemsCannotShareAKey(t *testing.T) {
	r := newRig(t, "")
	_, err := r.run(`{"id":7,"lines":[1,2]}`, `{service: wms, idempotency_key: order.value.id, format: json, split: true, rule: order.value.lines}`, "nil")
	if !fault.IsData(err) || len(r.requests) != 1 {
		t.Errorf("%v after %q", err, r.requests)
	}
}

func TestATrialConnectsButSendsNoRequest(t *testing.T) {
	r := newRig(t, "")
	m, err := mapping.Load(r.write("a.map.yaml", `{services: {wms: {url: "`+r.URL+`"}}, outputs: [{service: wms, rule: "1"}]}`), mapping.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if unchecked, err := burst.Try(t.Context(), m, &card.Env{}, time.Minute); err != nil || len(unchecked)+len(r.requests) > 0 {
		t.Errorf("unchecked %v, sent %q, error %v", unchecked, r.requests, err)
	}
	r.Close()
	if unchecked, err := burst.Try(t.Context(), m, &card.Env{}, time.Minute); err != nil || len(unchecked) != 1 {
		t.Errorf("with the service away: unchecked %v, error %v", unchecked, err)
	}
}

func TestAnErrorDoesNotQuoteAComputedValue(t *testing.T) {
	for _, path := range []string{`"wms:/a?sig=" + order.value`, `"wms:/" + order.value + "?sig=1"`} {
		_, err := newRig(t, "bad: [200]").run(`"`+token+`+"`, `{rule: 'GET("HTTP", `+path+`)'}`, "nil")
		if err == nil || !strings.Contains(err.Error(), "[hidden]") || strings.Contains(err.Error(), token) {
			t.Error(err)
		}
	}
}

func TestAWebServersPageForAWrongURLIsNoUnknownID(t *testing.T) {
	const page = "<html><head><title>404 Not Found</title></head></html>"
	for _, c := range []struct {
		replyType, reply, settings, want string
		class                            fault.Class
	}{
		{"text/html", page, "", "", fault.NeedsPerson},
		{"text/html", page, "accept: [404]", "[null]", fault.Unclassified},
		{"application/json", `{"error":"no such customer"}`, "", "[null]", fault.Unclassified},
	} {
		r := newRig(t, c.settings)
		r.replyType, r.reply = c.replyType, c.reply
		got, err := r.run("404", `{name: c, rule: 'GET("HTTP", "wms:/status/" + order.value)'}`, "[c]")
		if got != c.want || fault.Classify(err) != c.class {
			t.Errorf("%+v: printed %s, error %v", c, got, err)
		}
	}
}
