// Package hadoopproto holds the protocol buffer messages that bobbin exchanges with Hadoop.
//
// Messages keep Hadoop's names and field numbers but have only the fields in use. They live in a
// proto package of their own, so they can share a program with other copies of Hadoop's messages.
// A test in e2e/wire compares them with the descriptors compiled into Hadoop's jars.
//
// After editing a .proto file, run go generate here. It needs only Go.
package hadoopproto

//go:generate go run ./internal/generate
