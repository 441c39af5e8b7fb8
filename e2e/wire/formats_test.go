//go:build e2e

package wire

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/ipc"
)

var descriptorClasses = []string{
	"org.apache.hadoop.ipc.protobuf.RpcHeaderProtos",
	"org.apache.hadoop.ipc.protobuf.ProtobufRpcEngine2Protos",
	"org.apache.hadoop.ipc.protobuf.IpcConnectionContextProtos",
	"org.apache.hadoop.security.proto.SecurityProtos",
	"org.apache.hadoop.yarn.proto.YarnProtos",
	"org.apache.hadoop.yarn.proto.YarnServiceProtos",
	"org.apache.hadoop.yarn.proto.YarnSecurityTokenProtos",
	"org.apache.hadoop.mapreduce.v2.proto.MRProtos",
	"org.apache.hadoop.mapreduce.v2.proto.MRServiceProtos",
	"org.apache.hadoop.hdfs.protocol.proto.HdfsProtos",
	"org.apache.hadoop.hdfs.protocol.proto.AclProtos",
	"org.apache.hadoop.hdfs.protocol.proto.EncryptionZonesProtos",
	"org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos",
	"org.apache.hadoop.hdfs.protocol.proto.ClientDatanodeProtocolProtos",
	"org.apache.hadoop.hdfs.protocol.proto.DataTransferProtos",
}

func TestMessagesMatchHadoops(t *testing.T) {
	path := filepath.Join(t.TempDir(), "descriptors")
	cluster.Current().Java(t, "testdata/Descriptors.java", append([]string{path}, descriptorClasses...)...)
	data, err := os.ReadFile(path)
	cluster.Must(t, err)
	var set descriptorpb.FileDescriptorSet
	cluster.Must(t, proto.Unmarshal(data, &set))
	theirs := facts{}
	for _, file := range set.File {
		theirs.add("", file.MessageType, file.EnumType)
	}

	ours := facts{}
	protoregistry.GlobalFiles.RangeFilesByPackage("bobbin.hadoop", func(d protoreflect.FileDescriptor) bool {
		file := protodesc.ToFileDescriptorProto(d)
		ours.add("", file.MessageType, file.EnumType)
		return true
	})
	if len(ours) < 200 {
		t.Fatalf("only %d names of ours were found", len(ours))
	}
	for name, fact := range ours {
		if theirs[name] != fact {
			t.Errorf("%s is %q, but in Hadoop %q", name, fact, theirs[name])
		}
	}
}

// facts describe each message, field and enum value, by its name without the package.
type facts map[string]string

func (f facts) add(scope string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto) {
	for _, enum := range enums {
		for _, value := range enum.Value {
			f[scope+enum.GetName()+"."+value.GetName()] = fmt.Sprint("value ", value.GetNumber())
		}
	}
	for _, message := range messages {
		name := scope + message.GetName()
		f[name] = "message"
		for _, field := range message.Field {
			typeName := field.GetTypeName()[strings.LastIndex(field.GetTypeName(), ".")+1:]
			f[name+"."+field.GetName()] = fmt.Sprint(field.GetLabel(), field.GetType(), " ", typeName, " = ", field.GetNumber(),
				" default ", field.GetDefaultValue())
		}
		f.add(name+".", message.NestedType, message.EnumType)
	}
}

func TestTokenFilesPassThroughJava(t *testing.T) {
	var want ipc.Credentials
	want.SetToken("10.0.0.1:8020", ipc.Token{Identifier: bytes.Repeat([]byte{0xfe}, 300), Password: []byte{0, 1}, Kind: "K",
		Service: "10.0.0.1:8020"})
	want.SetToken("é", ipc.Token{Identifier: []byte("i"), Password: []byte("p"), Kind: "other"})
	want.SetSecret("MapReduceShuffleToken", []byte{0xff, 0})
	dir := t.TempDir()
	ours, copies := filepath.Join(dir, "ours"), []string{filepath.Join(dir, "v0"), filepath.Join(dir, "v1")}
	cluster.Must(t, os.WriteFile(ours, want.Bytes(), 0o600))
	cluster.Current().Java(t, "testdata/TokenFiles.java", ours, copies[0], copies[1])
	for version, path := range copies {
		data, err := os.ReadFile(path)
		cluster.Must(t, err)
		got, err := ipc.ParseCredentials(data)
		if err != nil || int(data[4]) != version || !reflect.DeepEqual(got, want) {
			t.Errorf("version %d came back as version %d with %v, %v", version, data[4], got, err)
		}
	}
}
