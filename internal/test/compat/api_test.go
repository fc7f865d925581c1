package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func TestGoAPI(t *testing.T) {
	var features []feature
	for _, pkg := range publicPackages(t) {
		a := api{pkg: pkg}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				a.object(object)
			}
		}
		features = append(features, a.features...)
	}
	hold(t, "go-api.txt", shown(features, userDocs(t)))
}

// publicPackages loads every package that another module can import.
func publicPackages(t *testing.T) (public []*types.Package) {
	list := func(args ...string) string {
		cmd := kafkatest.Command(t, "go", append([]string{"list"}, args...)...)
		cmd.Dir = root
		return string(kafkatest.Output(t, cmd))
	}
	var paths []string
	for _, path := range strings.Fields(list("-e", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")) {
		if !strings.Contains(path, "/internal/") {
			paths = append(paths, path)
		}
	}
	exports := map[string]string{}
	for line := range strings.Lines(list(append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range paths {
		pkg, err := compiled.Import(path)
		must(t, err)
		public = append(public, pkg)
	}
	return public
}

// api lists what a caller of one package can depend on. Parameters' names are no part of that.
type api struct {
	pkg      *types.Package
	features []feature
	name     string // of the object that is being listed
}

func (a *api) add(format string, args ...any) { a.addMember("", format, args...) }

func (a *api) addMember(member, format string, args ...any) {
	a.features = append(a.features, feature{
		pkg: a.pkg.Name(), name: a.name, member: member,
		line: strings.TrimPrefix(a.pkg.Path(), "kafka-adapter/") + ": " + fmt.Sprintf(format, args...),
	})
}

func (a *api) object(object types.Object) {
	a.name = object.Name()
	switch object := object.(type) {
	case *types.Const:
		a.add("const %s %s = %s", object.Name(), a.text(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add("var %s %s", object.Name(), a.text(object.Type()))
	case *types.Func:
		a.add("func %s%s", object.Name(), a.signature(object.Signature()))
	case *types.TypeName:
		// An alias of an internal type promises that type's fields and methods.
		a.shape(object.Name(), types.Unalias(object.Type()))
		a.methods(object.Name(), types.Unalias(object.Type()))
	}
}

func (a *api) shape(name string, t types.Type) {
	switch shape := t.Underlying().(type) {
	case *types.Struct:
		a.add("type %s struct", name)
		opaque := false
		for field := range shape.Fields() {
			opaque = opaque || !field.Exported()
			if field.Exported() {
				a.addMember(field.Name(), "type %s struct, %s %s", name, field.Name(), a.text(field.Type()))
			}
		}
		if types.Comparable(t) && !opaque {
			a.add("type %s struct, comparable", name)
		}
	case *types.Interface: // on one line, since a further method would break those who implement it
		var methods []string
		for method := range shape.Methods() {
			methods = append(methods, method.Name()+a.signature(method.Signature()))
		}
		a.add("type %s interface { %s }", name, strings.Join(methods, "; "))
	default:
		a.add("type %s %s", name, a.text(shape))
	}
}

func (a *api) methods(name string, t types.Type) {
	onValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method := selection.Obj().(*types.Func); method.Exported() {
			receiver := name
			if onValue.Lookup(nil, method.Name()) == nil {
				receiver = "*" + name
			}
			a.addMember(method.Name(), "method (%s) %s%s", receiver, method.Name(), a.signature(method.Signature()))
		}
	}
}

func (a *api) signature(s *types.Signature) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for variable := range tuple.Variables() {
			variables = append(variables, types.NewParam(token.NoPos, nil, "", variable.Type()))
		}
		return types.NewTuple(variables...)
	}
	return strings.TrimPrefix(a.text(types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())), "func")
}

func (a *api) text(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == a.pkg {
			return ""
		}
		return pkg.Name()
	})
}
