// Command api prints all that users can rely on: the exported names of the packages that the manual shows, the
// bobbin command's flags and bobbin's own settings. CI compares that with api.txt. Run it from the module's root.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
)

func main() {
	lines := slices.Concat(goNames(), commandFlags())
	for _, name := range conf.Own() {
		lines = append(lines, "setting "+name)
	}
	slices.Sort(lines)
	fmt.Println(strings.Join(slices.Compact(lines), "\n"))
}

func output(name string, args ...string) string {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s: %v", cmd, err)
	}
	return string(text)
}

// private matches the packages that are the engine's own, although Go lets anyone import some of them.
var private = regexp.MustCompile(`/(internal|e2e|am|task|ipc|yarnrpc|hadoopproto)(/|$)`)

func goNames() (lines []string) {
	exports := map[string]string{}
	const libraries = `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`
	for line := range strings.Lines(output("go", "list", "-export", "-f", libraries, "./...")) {
		if path, file, _ := strings.Cut(strings.TrimSpace(line), " "); file != "" && !private.MatchString(path) {
			exports[path] = file
		}
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", open)
	for path := range exports {
		pkg, err := compiled.Import(path)
		if err != nil {
			log.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				lines = append(lines, describe(pkg.Scope().Lookup(name))...)
			}
		}
	}
	return lines
}

// describe gives a line for a name, and one for each of its exported fields and methods.
func describe(object types.Object) []string {
	spell := func(t types.Type) string {
		return types.TypeString(t, func(p *types.Package) string {
			if p == object.Pkg() {
				return ""
			}
			return p.Name()
		})
	}
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.TypeName:
		return describeType(name, object.Type(), spell)
	}
	return []string{name + " " + spell(object.Type())}
}

func describeType(name string, t types.Type, spell func(types.Type) string) (lines []string) {
	underlying := spell(t.Underlying())
	if record, ok := t.Underlying().(*types.Struct); ok {
		underlying = "struct"
		for field := range record.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" "+spell(field.Type()))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, name+"."+method.Obj().Name()+" "+spell(method.Type()))
		}
	}
	return append(lines, name+" type "+spell(t)+" "+underlying)
}

var (
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z]+)  `)
	flagsInHelp   = regexp.MustCompile(`(?m)(?:^  |, )(-[a-zA-Z]+)`)
)

func commandFlags() (lines []string) {
	dir, err := os.MkdirTemp("", "api")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	bobbin := filepath.Join(dir, "bobbin")
	output("go", "build", "-o", bobbin, "./cmd/bobbin")
	for _, command := range commandInHelp.FindAllStringSubmatch(output(bobbin, "help"), -1) {
		lines = append(lines, "command bobbin "+command[1])
		for _, flag := range flagsInHelp.FindAllStringSubmatch(output(bobbin, "help", command[1]), -1) {
			lines = append(lines, "command bobbin "+command[1]+" "+flag[1])
		}
	}
	return lines
}
