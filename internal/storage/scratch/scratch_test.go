package scratch

import (
	"bytes"
	"strings"
	"testing"
)

func TestPiecesAreSealedOnDisk(t *testing.T) {
	var f File
	defer f.Close()
	texts := []string{strings.Repeat("secret", 100), "", "second"}
	var pieces []Piece
	for _, text := range texts {
		p, err := f.Put([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		pieces = append(pieces, p)
	}
	for i, p := range pieces {
		if got, err := f.Get(nil, p); err != nil || string(got) != texts[i] {
			t.Errorf("piece %d is %q, %v", i, got, err)
		}
	}
	stored := make([]byte, f.size)
	if _, err := f.file.ReadAt(stored, 0); err != nil || bytes.Contains(stored, []byte("secret")) {
		t.Errorf("the file holds %q, %v", stored, err)
	}
	if _, err := f.file.WriteAt([]byte{^stored[7]}, 7); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Get(nil, pieces[0]); err == nil {
		t.Error("a damaged piece was read")
	}
}
