package compat

import (
	"encoding"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/launcher"
	"kafka-adapter/launcher/control"
)

// sample is a launcher with one of everything, so that every metric shows.
type sample struct{}

func (sample) Pause(string) error  { return nil }
func (sample) Resume(string) error { return nil }

func (sample) Status() (status launcher.Status) {
	populate(reflect.ValueOf(&status).Elem())
	status.Ready = true
	return status
}

func populate(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		populate(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		populate(v.Index(0))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			populate(field)
		}
	case v.Kind() == reflect.String:
		v.SetString("x")
	}
}

var (
	routeInSource = regexp.MustCompile(`Handle(?:Func)?\("([A-Z]+) (/[a-z/-]*)`)
	series        = regexp.MustCompile(`(?m)^(kafka_adapter_\w+)\{(.*)\}`)
	labelValue    = regexp.MustCompile(`="[^"]*"`)
)

func TestHTTP(t *testing.T) {
	server, err := control.Listen(sample{}, control.Settings{Listen: "127.0.0.1:0"}, slog.New(slog.DiscardHandler))
	must(t, err)
	defer server.Close()

	features := jsonFields("status ", reflect.TypeFor[control.Report]())
	for _, route := range routeInSource.FindAllStringSubmatch(controlSource(t), -1) {
		if route[2] == "/history" { // the page's own, and free to change with it
			continue
		}
		call(t, server, route[1], route[2])
		features = append(features, "route "+route[1]+" "+route[2])
	}
	for _, match := range series.FindAllStringSubmatch(call(t, server, "GET", "/metrics"), -1) {
		features = append(features, fmt.Sprintf("metric %s{%s}", match[1], labelValue.ReplaceAllString(match[2], "")))
	}
	slices.Sort(features)
	hold(t, "http.txt", slices.Compact(features))
}

// controlSource is where the routes are found, since a ServeMux cannot list them.
func controlSource(t *testing.T) (source string) {
	paths, err := filepath.Glob(filepath.Join(root, "launcher", "control", "*.go"))
	must(t, err)
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			source += string(read(t, path))
		}
	}
	return source
}

func call(t *testing.T, server *control.Server, method, path string) string {
	request, err := http.NewRequest(method, "http://"+server.Addr()+path, nil)
	must(t, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+server.OwnToken())
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	// The routes that act on messages are there, but the sample cannot do as they ask.
	if !slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusConflict}, response.StatusCode) {
		t.Errorf("%s %s: %s: %s", method, path, response.Status, body)
	}
	return string(body)
}

// jsonFields gives the path and the JSON type of each value in t.
func jsonFields(path string, t reflect.Type) (features []string) {
	switch {
	case t.Kind() == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return []string{path + " string"}
	case t.Kind() == reflect.Bool:
		return []string{path + " boolean"}
	case t.Kind() == reflect.Pointer:
		return jsonFields(path, t.Elem())
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
		return jsonFields(path+"[]", t.Elem())
	case t.Kind() != reflect.Struct:
		return []string{path + " number"}
	}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			features = append(features, jsonFields(path, field.Type)...)
		case field.IsExported() && name != "-":
			features = append(features, jsonFields(path+"."+name, field.Type)...)
		}
	}
	return features
}
