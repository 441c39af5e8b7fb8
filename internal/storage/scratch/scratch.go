// Package scratch keeps pieces of a task's data on its local disk when they do not fit in memory.
//
// The file has no name, so it goes away however the task ends. Each file is sealed with a key of its own, which both
// finds damage and meets mapreduce.job.encrypted-intermediate-data.
package scratch

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
)

// A File holds pieces. The zero File is ready, and touches the disk only when it is given one.
type File struct {
	file   *os.File
	cipher cipher.AEAD
	size   int64
	sealed []byte
}

// A Piece is the place of some bytes in a File.
type Piece struct {
	offset int64
	size   int
}

func (p Piece) nonce() []byte {
	return binary.LittleEndian.AppendUint64(make([]byte, 4, 12), uint64(p.offset))
}

func (f *File) create() error {
	key := make([]byte, 16)
	rand.Read(key)
	block, err := aes.NewCipher(key)
	if err != nil {
		return err
	}
	if f.cipher, err = cipher.NewGCM(block); err != nil {
		return err
	}
	file, err := os.CreateTemp("", "scratch")
	if err != nil {
		return err
	}
	if err := os.Remove(file.Name()); err != nil {
		return errors.Join(err, file.Close())
	}
	f.file = file
	return nil
}

// Put writes a piece.
func (f *File) Put(data []byte) (p Piece, err error) {
	if f.file == nil {
		err = f.create()
	}
	if err == nil {
		p.offset = f.size
		f.sealed = f.cipher.Seal(f.sealed[:0], p.nonce(), data, nil)
		p.size, f.size = len(f.sealed), f.size+int64(len(f.sealed))
		_, err = f.file.WriteAt(f.sealed, p.offset)
	}
	if err != nil {
		return p, fmt.Errorf("keeping on the local disk what does not fit in memory: %w", err)
	}
	return p, nil
}

// Get reads a piece, into room if that is large enough.
func (f *File) Get(room []byte, p Piece) ([]byte, error) {
	room = slices.Grow(room[:0], p.size)[:p.size]
	_, err := f.file.ReadAt(room, p.offset)
	if err == nil {
		room, err = f.cipher.Open(room[:0], p.nonce(), room, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("reading back what was kept on the local disk: %w", err)
	}
	return room, nil
}

// Close drops all the pieces, and leaves the File as a zero one.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close() // The file has no name, so nothing can be lost.
	}
	*f = File{}
}
