// Package store says what bobbin needs of a place that keeps files.
//
// Store is the part that an object store can offer too. Renaming, permissions, block locations and tokens are
// separate interfaces, which a store has only if it really has the thing.
package store

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/bobbin-mr/bobbin/ipc"
)

// A Store is one file system or bucket, and is safe for concurrent use. The paths that it gets are clean and
// absolute, and have no scheme or host. Its errors match os.ErrNotExist, os.ErrExist and os.ErrPermission where
// they mean that.
type Store interface {
	// Stat describes a file or directory. The caller fills in the Path.
	Stat(ctx context.Context, p string) (Info, error)
	// List describes a directory's entries in the order of ByPath. Each Path is only the entry's name.
	List(ctx context.Context, dir string) ([]Info, error)
	Open(ctx context.Context, p string) (Reader, error)
	// Create makes a file and its missing parents. It never replaces a file: of several writers to one path, all
	// but one get os.ErrExist, from Create or at the latest from Close.
	Create(ctx context.Context, p string, o CreateOptions) (Writer, error)
	// MkdirAll makes a directory and its missing parents. The perm means what it does in CreateOptions.
	MkdirAll(ctx context.Context, dir string, perm os.FileMode) error
	Remove(ctx context.Context, p string, recursive bool) error
	// Close drops the store's connections.
	Close()
}

// A Renamer moves a file or a whole directory in one step. It fails with os.ErrExist if to exists.
type Renamer interface {
	Rename(ctx context.Context, from, to string) error
}

// A Chmoder has Unix permissions.
type Chmoder interface {
	Chmod(ctx context.Context, p string, perm os.FileMode) error
}

// A Locator knows which hosts hold the first size bytes of a file.
type Locator interface {
	Blocks(ctx context.Context, p string, size int64) ([]Block, error)
	// ListWithBlocks is List, but it also fills in the files' Blocks.
	ListWithBlocks(ctx context.Context, dir string) ([]Info, error)
	// CheckReadable fails if the user may not read a file, which a listing does not show.
	CheckReadable(ctx context.Context, p string) error
}

// A TokenIssuer gives out delegation tokens, with which tasks act as the job's user.
type TokenIssuer interface {
	// Token returns a new token, or false if none is needed.
	Token(ctx context.Context, renewer string) (ipc.Token, bool, error)
	// KeepToken renews the token that Token returned until ctx ends, and then cancels it.
	KeepToken(ctx context.Context) error
}

// Info describes a file or directory.
type Info struct {
	Path string // It has the scheme and host, once package fs has returned it.
	// ID tells this file or directory from another that later takes its path. Growing and renaming keep it.
	// It is empty where the file system has nothing of the kind.
	ID        string
	Size      int64
	IsDir     bool
	ModTime   time.Time
	BlockSize int64
	Owner     string
	Group     string // Only HDFS gives it.
	Perm      os.FileMode
	// ErasureCoded is also true of a directory whose new files Hadoop would code.
	ErasureCoded bool
	Immutable    bool    // Its bytes cannot change unless its ID does, as with an object in S3.
	Encrypted    bool    // It is in an HDFS encryption zone.
	Key          string  // For a file in such a zone, this is the name of the zone's key.
	Blocks       []Block // It is nil unless a Locator has listed the file with them.
}

// ByPath is the order of a listing.
func ByPath(a, b Info) int { return strings.Compare(a.Path, b.Path) }

// Block says where a part of a file is stored. Racks[i] is the rack of Hosts[i].
type Block struct {
	Offset, Length int64
	Hosts, Racks   []string
}

// CreateOptions override the settings for one file. A zero means the setting's value.
type CreateOptions struct {
	// Perm is the most that anyone may do with the file from its first moment, whatever the umask and the
	// directory's default ACL are. If it is zero, those two decide.
	Perm        os.FileMode
	Replication int
	BlockSize   int64
}

// Reader is an open file.
type Reader interface {
	io.ReadSeekCloser
	// Info describes the very file that is being read, as it was when it was opened. Its Owner may be empty.
	Info() Info
}

// SeekOffset works out where a Seek leads in a file of the given size, from the offset at.
func SeekOffset(offset int64, whence int, at, size int64) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += at
	case io.SeekEnd:
		offset += size
	}
	if offset < 0 {
		return at, os.ErrInvalid
	}
	return offset, nil
}

// Writer is a file being written. It is whole only once Close has returned nil.
type Writer interface {
	io.WriteCloser
	// Abort gives up on the file, and removes it unless its path now holds another. After Close it does nothing.
	Abort()
}

// Meaning returns an error that reads as err and also matches meaning, such as os.ErrNotExist.
func Meaning(err, meaning error) error { return meaningError{err, meaning} }

type meaningError struct {
	error
	meaning error
}

func (e meaningError) Unwrap() []error { return []error{e.error, e.meaning} }
