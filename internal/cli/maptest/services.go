package maptest

import (
	"errors"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/json"
	"kafka-adapter/internal/format/record"
)

// The keys of an entry under responses, and of a request that a test expects.
var (
	ResponseKeys = []string{"service", "method", "path", "status", "headers", "body"}
	RequestKeys  = []string{"method", "path", "headers", "body"}
)

// readResponses reads what services answer.
func readResponses(given yamlfile.Value) (responses []card.Response) {
	for _, item := range given.List() {
		fields := item.Required().Fields(ResponseKeys...)
		response := card.Response{
			Service: fields.Get("service").Required().Text(),
			Method:  strings.ToUpper(fields.Get("method").Text()),
			Path:    fields.Get("path").Text(),
			Status:  fields.Get("status").Int(200, 200, 599),
			Headers: map[string]string{},
			Body:    readBody(fields.Get("body")),
		}
		for _, entry := range fields.Get("headers").Entries() {
			response.Headers[entry.Key] = entry.Value.Text()
		}
		responses = append(responses, response)
	}
	return responses
}

// readBody takes text as it is, and a mapping or a list as JSON.
func readBody(given yamlfile.Value) []byte {
	if !given.IsMapping() && !given.IsList() {
		return []byte(given.Text())
	}
	body, err := json.Append(nil, valueOf(given))
	given.Check(err)
	return body
}

// readRequests reads what a service should be sent.
func readRequests(value yamlfile.Value) record.Value {
	if !value.IsList() {
		value.Check(fault.Hint(errors.New("expected a list of requests"), "write [{path: /orders, body: {...}}], or [] for none"))
		return record.Value{}
	}
	var requests []record.Value
	for _, item := range value.List() {
		written := item.Required().Fields(RequestKeys...)
		var fields []record.Field
		for _, key := range RequestKeys {
			if given := written.Get(key); given.Present() {
				fields = append(fields, record.Field{Name: key, Value: readRequestPart(key, given)})
			}
		}
		requests = append(requests, record.NewObject(fields))
	}
	return record.NewList(requests)
}

func readRequestPart(key string, given yamlfile.Value) record.Value {
	switch key {
	case "method":
		return record.NewText(strings.ToUpper(given.Text()))
	case "headers":
		var headers []record.Field
		for _, entry := range given.Entries() {
			headers = append(headers, record.Field{Name: strings.ToLower(entry.Key), Value: record.NewText(entry.Value.Text())})
		}
		return record.NewObject(headers)
	}
	return valueOf(given)
}
