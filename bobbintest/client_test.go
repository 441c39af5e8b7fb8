package bobbintest_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
)

func TestClientRunsASessionUnkindly(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in", []byte("a\na\nb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := bobbintest.Client(t, "-files", "in#shipped").Session(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	counts := s.TempDir()
	if result, err := flawed.Run(t.Context(), s, params{In: "in", Out: counts}); err != nil || result.Counter("test", "lines") != 3 {
		t.Fatalf("got %v, %v", result, err)
	}
	if _, err := flawed.Run(t.Context(), s, params{In: counts, Out: "out"}); err != nil {
		t.Fatal(err)
	}
	want := []bobbintest.Record[int64, []byte]{{Key: 0, Value: []byte("a\t2\t1")}, {Key: 6, Value: []byte("b\t1\t1")}}
	if got := bobbintest.Records(t, bobbin.Lines("out")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if _, err := flawed.Run(t.Context(), s, params{In: "in", Out: counts}); !errors.Is(err, os.ErrExist) {
		t.Errorf("an output that exists gave %v", err)
	}
	_, err = flawed.Run(t.Context(), s, params{In: "in", Out: s.TempDir(), Mistake: "subtracts"})
	if err == nil || !strings.Contains(err.Error(), "combining must not change the result") {
		t.Errorf("a wrong combiner gave %v", err)
	}
}

type nested struct {
	At     time.Time
	Bytes  *[]byte
	ByName map[string][][]byte
	Any    any
}

func nest(b []byte) nested {
	return nested{At: time.Unix(7, 0), Bytes: &b, ByName: map[string][][]byte{"name": {b}}, Any: b}
}

// lending reuses one buffer for all its records.
type lending struct{}

func (lending) Splits(context.Context, *bobbin.Env) ([]bobbin.Split, error) {
	return []bobbin.Split{{}}, nil
}

func (lending) Read(_ context.Context, _ *bobbin.Env, _ bobbin.Split, yield func(struct{}, nested) bool) error {
	for b := []byte("a"); b[0] < 'c' && yield(struct{}{}, nest(b)); {
		b[0]++
	}
	return nil
}

func TestRowsHoldNoBorrowedBytes(t *testing.T) {
	if got := bobbintest.Rows(t, lending{}); !reflect.DeepEqual(got, []nested{nest([]byte("a")), nest([]byte("b"))}) {
		t.Errorf("got %v", got)
	}
}
