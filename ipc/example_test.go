package ipc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/ipc"
)

func ExampleClient_Call() {
	nameNode := ipc.NewClient(ipc.Options{
		Addresses: []string{"localhost:8020"},
		Protocol:  "org.apache.hadoop.hdfs.protocol.ClientProtocol",
		User:      "hadoop",
	})
	defer nameNode.Close()
	var reply hadoopproto.GetFileInfoResponseProto
	err := nameNode.Call(context.Background(), "getFileInfo", &hadoopproto.GetFileInfoRequestProto{Src: new("/books")}, &reply)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.GetFs().GetOwner())
}
