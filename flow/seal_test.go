package flow

import (
	"bytes"
	"testing"
)

type recorded struct {
	stamps []int32
	values [][]byte
}

func (r *recorded) Write(stamp int32, value []byte) error {
	r.stamps, r.values = append(r.stamps, stamp), append(r.values, bytes.Clone(value))
	return nil
}

func (*recorded) Close() error { return nil }

func TestOnlyTheCollectorCanReadCollectedRows(t *testing.T) {
	own, _ := kem.GenerateKey()
	other, _ := kem.GenerateKey()
	var file recorded
	w, err := sealingFor(own.PublicKey().Bytes())(&file)
	if err != nil || w.Write(1, []byte("salary")) != nil || bytes.Contains(file.values[1], []byte("salary")) {
		t.Fatalf("the file holds %q, %v", file.values, err)
	}
	for reader, want := range map[*opener]string{{key: own}: "salary", {key: other}: ""} {
		_, _, _ = reader.open(file.stamps[0], file.values[0])
		if got, _, err := reader.open(file.stamps[1], file.values[1]); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
