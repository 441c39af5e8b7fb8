package yarnrpc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/bobbin-mr/bobbin/ipc"
	"github.com/bobbin-mr/bobbin/yarnrpc"
)

func ExampleClient_Applications() {
	rm := yarnrpc.NewClient(ipc.Options{Addresses: []string{"localhost:8032"}, User: "hadoop"})
	defer rm.Close()
	running, err := rm.Applications(context.Background(), yarnrpc.StateRunning)
	if err != nil {
		log.Fatal(err)
	}
	for _, app := range running {
		fmt.Println(app.ID, app.Name, app.Progress)
	}
}

func ExampleParseContainerID() {
	id, err := yarnrpc.ParseContainerID("container_e02_1700000000000_0007_01_000003")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(id.Attempt.App)
	// Output: application_1700000000000_0007
}
