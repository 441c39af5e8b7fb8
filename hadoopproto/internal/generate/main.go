// Command generate compiles the .proto files of the current directory to Go, without protoc.
package main

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"path"
	"path/filepath"

	"github.com/bufbuild/protocompile"
	gengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"
)

// Files register under this prefix, since the registry is global and bare names would clash.
const prefix = "bobbin/"

func main() {
	files, err := generate(".")
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the Go source for the .proto files in dir, by file name.
func generate(dir string) (map[string]string, error) {
	request, err := compile(dir)
	if err != nil {
		return nil, err
	}
	plugin, err := protogen.Options{}.New(request)
	if err != nil {
		return nil, err
	}
	for _, file := range plugin.Files {
		gengo.GenerateFile(plugin, file)
	}
	response := plugin.Response()
	if response.Error != nil {
		return nil, errors.New(response.GetError())
	}
	files := map[string]string{}
	for _, file := range response.File {
		files[path.Base(file.GetName())] = file.GetContent()
	}
	return files, nil
}

func compile(dir string) (*pluginpb.CodeGeneratorRequest, error) {
	sources, err := filepath.Glob(filepath.Join(dir, "*.proto"))
	if err != nil {
		return nil, err
	}
	request := &pluginpb.CodeGeneratorRequest{}
	for _, source := range sources {
		request.FileToGenerate = append(request.FileToGenerate, prefix+filepath.Base(source))
	}
	open := func(name string) (io.ReadCloser, error) { return os.Open(filepath.Join(dir, path.Base(name))) }
	compiler := protocompile.Compiler{
		Resolver:       &protocompile.SourceResolver{Accessor: open},
		SourceInfoMode: protocompile.SourceInfoStandard,
	}
	files, err := compiler.Compile(context.Background(), request.FileToGenerate...)
	if err != nil {
		return nil, err
	}
	added := map[string]bool{}
	for _, file := range files {
		addAfterImports(request, file, added)
	}
	return request, nil
}

func addAfterImports(request *pluginpb.CodeGeneratorRequest, file protoreflect.FileDescriptor, added map[string]bool) {
	if added[file.Path()] {
		return
	}
	added[file.Path()] = true
	for i := range file.Imports().Len() {
		addAfterImports(request, file.Imports().Get(i), added)
	}
	request.ProtoFile = append(request.ProtoFile, protodesc.ToFileDescriptorProto(file))
}
