//go:build e2e

package zones

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bobbin-mr/bobbin/e2e/cluster"
	"github.com/bobbin-mr/bobbin/e2e/files/site"
	"github.com/bobbin-mr/bobbin/e2e/secure/internal/rig"
	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// writeInPieces writes several blocks in pieces of odd sizes, and returns what it has written.
func writeInPieces(t *testing.T, files *fs.FS, p string) []byte {
	data, random := make([]byte, 2_300_001), rand.New(rand.NewPCG(1, 2))
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	w, err := files.Create(t.Context(), p, fs.CreateOptions{BlockSize: 1 << 20})
	cluster.Must(t, err)
	for rest := data; len(rest) > 0; {
		n, err := w.Write(rest[:min(len(rest), random.IntN(200_000))])
		cluster.Must(t, err)
		rest = rest[n:]
	}
	cluster.Must(t, w.Close())
	return data
}

func TestJavaAndBobbinReadEachOthersFiles(t *testing.T) {
	z, files := sharedZones(t), rig.FilesOf(t, "alice")
	for _, zone := range []string{z.first, z.second} {
		ours, theirs := in(zone), in(zone)
		written := writeInPieces(t, files, ours)
		printed := java(t, "digest:"+ours, "write:"+theirs)
		read, err := files.ReadFile(t.Context(), theirs)
		cluster.Must(t, err)
		if !strings.HasPrefix(printed[0], digest(written)) || !strings.HasPrefix(printed[1], digest(read)) {
			t.Fatalf("Java has %q, and we have %s and %s", printed, digest(written), digest(read))
		}
		seeksAround(t, files, theirs, read)
	}
}

func seeksAround(t *testing.T, files *fs.FS, p string, want []byte) {
	r, err := files.Open(t.Context(), p)
	cluster.Must(t, err)
	defer r.Close()
	random, offset, got := rand.New(rand.NewPCG(3, 4)), 0, make([]byte, 1001)
	for i := range 40 {
		reach := []int{len(want), 50_000}[i%2] // A short way ahead is skipped by reading.
		offset = (offset + random.IntN(reach)) % (len(want) - len(got))
		_, err := r.Seek(int64(offset), io.SeekStart)
		cluster.Must(t, err)
		if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, want[offset:][:len(got)]) {
			t.Fatalf("the bytes at %d differ: %v", offset, err)
		}
	}
}

// The NameNode keeps keys ready for new files, so the new version comes into use only once those have run out.
func TestARolledKey(t *testing.T) {
	z, files := sharedZones(t), rig.FilesOf(t, "alice")
	before, after := in(z.rolled), in(z.rolled)
	written := writeInPieces(t, files, before)
	administer(t, "roll:"+z.key)
	const kept = 500 // This is hadoop.security.kms.client.encrypted.key.cache.size.
	for range kept {
		cluster.Must(t, files.WriteFile(t.Context(), in(z.rolled), nil, fs.CreateOptions{}))
	}
	writeInPieces(t, files, after)
	want := []string{digest(written) + " " + z.key + "@0", digest(written) + " " + z.key + "@1"}
	if got := java(t, "digest:"+before, "digest:"+after); !slices.Equal(got, want) {
		t.Errorf("Java has %q, want %q", got, want)
	}
	site.Expect(t, files, before, written)
	site.Expect(t, files, after, written)
}

func TestAFileWithoutAKeyIsNotMade(t *testing.T) {
	z := sharedZones(t)
	for want, files := range map[string]*fs.FS{
		"not authorized":     rig.FilesOf(t, "bob"),
		"not a KMS":          rig.FilesOf(t, "alice", withKMS("jceks://file/keys")...),
		"no KMS is known":    rig.FilesOf(t, "alice", withKMS("")...),
		"connection refused": rig.FilesOf(t, "alice", withKMS(deadKMS)...),
	} {
		p := in(z.alices)
		mustSay(t, files.WriteFile(t.Context(), p, []byte("x"), fs.CreateOptions{}), p, `key "alices"`, want)
		if _, err := files.Stat(t.Context(), p); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the file was made: %v", err)
		}
	}
}

func TestACommitReplacesNoZone(t *testing.T) {
	z, files, ctx := sharedZones(t), rig.FilesOf(t, "alice"), t.Context()
	cluster.Must(t, files.WriteFile(ctx, z.table+"/zone/old", []byte("old"), fs.CreateOptions{}))
	for i, mode := range []commit.Mode{commit.Overwrite, commit.ReplacePartitions} {
		attempt := ids.Attempt{Task: ids.Task{Job: ids.Job{Cluster: 1, Seq: int32(i)}, Kind: ids.Map}}
		output := commit.Output{Dirs: []commit.Dir{{Path: z.table, Mode: mode, Existed: true}}}
		c := commit.New(files, attempt.Task.Job, cluster.HDFSDir(t), output, 1)
		cluster.Must(t, c.Setup(ctx))
		cluster.Must(t, files.WriteFile(ctx, commit.AttemptDir(z.table, attempt)+"/zone/new", nil, fs.CreateOptions{}))
		receipt, err := commit.Collect(ctx, files, output.Paths(), attempt, nil, new(commit.Uploads))
		cluster.Must(t, err)
		mustSay(t, c.Commit(ctx, []commit.Receipt{receipt}), z.table+"/zone is in an encryption zone")
		_, err = c.Abort(ctx)
		cluster.Must(t, errors.Join(err, c.Cleanup(ctx, false)))
		site.Expect(t, files, z.table+"/zone/old", []byte("old"))
	}
}
