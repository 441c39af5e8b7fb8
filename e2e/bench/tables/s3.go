//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/bobbin-mr/bobbin/e2e/s3/server"
	_ "github.com/bobbin-mr/bobbin/s3"
)

// compareDelays measures the wall time of query 1 on S3, with and without a delay before each request.
func compareDelays(ctx context.Context, in string, delay time.Duration, repeats int) error {
	server.Isolate()
	weed, err := server.Start()
	if err != nil {
		return err
	}
	defer weed.Stop()
	files, _ := filepath.Glob(in + "/*.parquet")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err == nil {
			err = weed.Put("lineitem/"+filepath.Base(file), data)
		}
		if err != nil {
			return err
		}
	}
	proxy, err := weed.Proxy("127.0.0.1")
	if err != nil {
		return err
	}
	defer proxy.Close()
	local, err := os.MkdirTemp("", "tables")
	if err != nil {
		return err
	}
	defer os.RemoveAll(local)
	_, want, err := duck(ctx, in, queries["q1"])
	if err != nil {
		return err
	}
	fmt.Printf("| Output | No delay, seconds | %v delay, seconds | Ratio | |\n|---|---|---|---|---|\n", delay)
	for _, out := range []string{local + "/q1", "s3a://" + server.Bucket + "/q1"} {
		seconds := map[time.Duration][]float64{}
		var requests server.Requests
		for i := range 2 * repeats {
			d, dir := delay*time.Duration(i%2), fmt.Sprint(out, "-", i)
			proxy.Set(server.Delay(d))
			took, err := timeQuery(ctx, proxy, dir)
			if err != nil {
				return err
			}
			seconds[d], requests = append(seconds[d], took), proxy.Take()
			if got := resultOf(weed, dir); got != want {
				return fmt.Errorf("bobbin gives\n%sand DuckDB\n%s", got, want)
			}
		}
		a, b := median(seconds[0]), median(seconds[delay])
		fmt.Printf("| %s | %.2f | %.2f | %.2f | %v |\n", out, a, b, b/a, requests)
	}
	return nil
}

func timeQuery(ctx context.Context, proxy *server.Proxy, out string) (seconds float64, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	args := []string{"-job", "--"}
	for name, value := range proxy.Settings() {
		args = append(args, "-D", name+"="+value)
	}
	cmd := exec.CommandContext(ctx, self, append(args, "q1", "s3a://"+server.Bucket+"/lineitem", out)...)
	cmd.Stderr = os.Stderr
	began := time.Now()
	err = cmd.Run()
	return time.Since(began).Seconds(), err
}

// resultOf is empty if the query's one file cannot be read.
func resultOf(weed *server.Server, dir string) string {
	if filepath.IsAbs(dir) {
		data, _ := os.ReadFile(dir + "/part-r-00000")
		return string(data)
	}
	objects, _, _ := weed.Contents(filepath.Base(dir))
	return objects["part-r-00000"]
}
