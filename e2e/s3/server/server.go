//go:build linux

// Package server runs SeaweedFS, a real server of S3's protocol, for tests and benchmarks.
package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// The server has one bucket, and one pair of keys.
const (
	Bucket    = "data"
	AccessKey = "the-tests-access-key"
	SecretKey = "the-tests-secret-key"
)

// Isolate hides the user's own AWS keys and settings from this process and its children, and keeps them from asking
// the machine for its role.
func Isolate() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	_ = os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}

// A Server listens on the loopback interface. Its methods use AWS's SDK directly, and none of bobbin's code.
type Server struct {
	address string
	dir     string
	ports   []int
	process *exec.Cmd
	api     *s3.Client
}

// Start returns once the bucket can be written to.
func Start() (*Server, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	s := &Server{}
	args := []string{"server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0",
		"-dir=.", "-volume.max=100", "-master.volumeSizeLimitMB=4096"}
	var reserved []net.Listener
	for _, flag := range []string{"master.port", "volume.port", "filer.port", "s3.port"} {
		for _, suffix := range []string{".grpc", ""} {
			l, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return nil, err
			}
			reserved, s.address = append(reserved, l), l.Addr().String()
			port := l.Addr().(*net.TCPAddr).Port
			args, s.ports = append(args, fmt.Sprint("-", flag, suffix, "=", port)), append(s.ports, port)
		}
	}
	for _, l := range reserved {
		_ = l.Close()
	}
	if s.dir, err = os.MkdirTemp("", "seaweedfs-"); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s.process = exec.Command(filepath.Join(cache, "bobbin-e2e/tools/seaweedfs/bin/weed"), args...)
	s.process.Dir, s.process.Stdout, s.process.Stderr = s.dir, log, log
	s.process.Env = []string{
		"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_EC2_METADATA_DISABLED=true",
	}
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := s.process.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf(`%w; ".ci/run install" installs SeaweedFS`, err), os.RemoveAll(s.dir))
	}
	if err := s.await(); err != nil {
		said, _ := os.ReadFile(log.Name())
		s.Stop()
		return nil, fmt.Errorf("SeaweedFS has not started: %w\n%s", err, said)
	}
	return s, nil
}

func (s *Server) await() (err error) {
	s.api = s3.New(s3.Options{
		BaseEndpoint: new("http://" + s.address), Region: "us-east-1", UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
	})
	for began := time.Now(); time.Since(began) < 2*time.Minute; time.Sleep(100 * time.Millisecond) {
		_, _ = s.api.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: new(Bucket)}) // Put tells.
		if err = s.Put("ready", []byte("yes")); err == nil {
			break
		}
	}
	return err
}

// Stop ends the server and deletes its data.
func (s *Server) Stop() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
	_ = os.RemoveAll(s.dir)
	for _, port := range s.ports {
		sockets, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-%d.sock", port))
		for _, socket := range sockets {
			_ = os.Remove(socket)
		}
	}
}

// Put writes an object.
func (s *Server) Put(key string, data []byte) error {
	_, err := s.api.PutObject(context.Background(), &s3.PutObjectInput{Bucket: new(Bucket), Key: &key, Body: bytes.NewReader(data)})
	return err
}

// Contents returns the objects below a directory by their names, and the names of the uploads that are open there.
func (s *Server) Contents(dir string) (objects map[string]string, uploads []string, err error) {
	ctx, prefix := context.Background(), dir+"/"
	objects = map[string]string{}
	pages := s3.NewListObjectsV2Paginator(s.api, &s3.ListObjectsV2Input{Bucket: new(Bucket), Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, nil, err
		}
		for _, o := range page.Contents {
			if objects[strings.TrimPrefix(*o.Key, prefix)], err = s.get(*o.Key); err != nil {
				return nil, nil, err
			}
		}
	}
	open, err := s.api.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: new(Bucket), Prefix: &prefix})
	if err != nil {
		return nil, nil, err
	}
	for _, u := range open.Uploads {
		uploads = append(uploads, strings.TrimPrefix(*u.Key, prefix))
	}
	return objects, uploads, nil
}

func (s *Server) get(key string) (string, error) {
	out, err := s.api.GetObject(context.Background(), &s3.GetObjectInput{Bucket: new(Bucket), Key: &key})
	if err != nil {
		return "", err
	}
	defer out.Body.Close()
	data, err := io.ReadAll(out.Body)
	return string(data), err
}

// Encryption returns how the server says that it has encrypted an object.
func (s *Server) Encryption(key string) (string, error) {
	out, err := s.api.HeadObject(context.Background(), &s3.HeadObjectInput{Bucket: new(Bucket), Key: &key})
	if err != nil {
		return "", err
	}
	return string(out.ServerSideEncryption), nil
}
