package rowcodec

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
	"unsafe"

	"github.com/bobbin-mr/bobbin/internal/testkit/alloctest"
)

func codecOf[T any](t testing.TB, use Use) *Codec {
	c, err := New(reflect.TypeFor[T](), use)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func encode[T any](t testing.TB, use Use, v T) []byte {
	return codecOf[T](t, use).Append(nil, unsafe.Pointer(&v))
}

func roundTrip[T any](t *testing.T, use Use, v T) (back T) {
	data := encode(t, use, v)
	if rest := codecOf[T](t, use).Decode(append(data, 7), unsafe.Pointer(&back)); len(rest) != 1 {
		t.Errorf("%d bytes are left of %x", len(rest)-1, data)
	}
	clear(data[:cap(data)])
	return back
}

type tree struct {
	Name     string
	children []*tree
}

type everything struct {
	Flag   bool
	Small  int8
	Big    uint64
	Ratio  float32
	Blob   []byte
	List   []int
	Pair   [2]string
	Counts map[string][]int32
	Tree   *tree
	Loose  any
	Host   netip.Addr
	Maybe  sql.NullString
	When   time.Time
}

var sample = everything{
	Flag: true, Small: -100, Big: math.MaxUint64, Ratio: 0.1, Blob: []byte{0, 1}, List: []int{},
	Pair:   [2]string{"a\x00b", "long enough"},
	Counts: map[string][]int32{"x": {1 << 20}, "y": nil}, Tree: &tree{"root", []*tree{{Name: "leaf"}, nil}},
	Loose: map[string]any{"n": 1.5, "l": []any{nil, "s"}}, Host: netip.MustParseAddr("::1"),
	Maybe: sql.NullString{String: "here", Valid: true}, When: time.Date(2026, 3, 1, 2, 3, 4, 5, time.UTC),
}

func TestValuesComeBackWhole(t *testing.T) {
	for _, use := range []Use{Row, Key} {
		for _, v := range []everything{sample, {}} {
			if back := roundTrip(t, use, v); !reflect.DeepEqual(back, v) {
				t.Errorf("use %d: %+v came back as %+v", use, v, back)
			}
		}
	}
	if back := roundTrip(t, Row, big.NewRat(-1, 3)); back.RatString() != "-1/3" {
		t.Errorf("-1/3 came back as %v", back)
	}
	type stamped struct {
		time.Time
		N int
	}
	if back := roundTrip(t, Row, stamped{N: 3}); back.N != 3 {
		t.Errorf("the field beside an embedded time is %d", back.N)
	}
}

func TestSavedBytesStayAsTheyAre(t *testing.T) {
	const want = "19079cffffffffffffffffff3fb99999a0000000011a0001191b610062236c6f6e6720656e6f7567681b19781afa100000197918" +
		"011c726f6f741b011c6c65616618002f1b196c2d1b181a1973196e283ff80000000000001b3a3a311c6865726519fb69a39e581d18"
	if got := hex.EncodeToString(encode(t, Row, sample)); got != want {
		t.Errorf("version %d of a row is\n%s, not\n%s", Version, want, got)
	}
}

func TestARowKeepsItsTimeZone(t *testing.T) {
	auckland, err := time.LoadLocation("Pacific/Auckland")
	if err != nil {
		t.Fatal(err)
	}
	for _, zone := range []*time.Location{auckland, time.FixedZone("", -3600), time.FixedZone("CET", 3600), time.Local} {
		at := time.Date(2026, 1, 15, 23, 0, 0, 0, zone)
		back := roundTrip(t, Row, at)
		if got, want := back.AddDate(0, 6, 0).String(), at.AddDate(0, 6, 0).String(); got != want {
			t.Errorf("six months after %v is %s, not %s", at, got, want)
		}
		if !bytes.Equal(encode(t, Key, at), encode(t, Key, at.UTC())) {
			t.Errorf("as a key, %v differs from the same instant in UTC", at)
		}
	}
}

func TestKeysSortAsTheirValues(t *testing.T) {
	type key struct {
		N int64
		U uint64
		S string
		F float64
	}
	r := rand.New(rand.NewPCG(1, 2))
	floats := []float64{math.Inf(-1), -1.5, math.Copysign(0, -1), 0, 1e-300, math.Inf(1)}
	random := func() key {
		return key{
			int64(r.Uint64()) >> r.IntN(64) * r.Int64N(2), r.Uint64() >> r.IntN(64) * r.Uint64N(2),
			strings.Repeat("\x00a\xff"[r.IntN(3):], r.IntN(5)), floats[r.IntN(len(floats))],
		}
	}
	for range 20_000 {
		a, b := random(), random()
		want := cmp.Or(cmp.Compare(a.N, b.N), cmp.Compare(a.U, b.U), cmp.Compare(a.S, b.S), cmp.Compare(a.F, b.F))
		if got := bytes.Compare(encode(t, Order, a), encode(t, Order, b)); got != want || roundTrip(t, Key, a) != a {
			t.Fatalf("%+v against %+v gives %d, and comes back as %+v", a, b, got, roundTrip(t, Key, a))
		}
	}
	nan, negative := encode(t, Order, math.NaN()), encode(t, Order, math.Copysign(math.NaN(), -1))
	if !bytes.Equal(nan, negative) || bytes.Compare(nan, encode(t, Order, math.Inf(1))) <= 0 {
		t.Errorf("NaNs are %x and %x", nan, negative)
	}
}

func TestNullIsNoticed(t *testing.T) {
	type key struct {
		P *int
		S sql.NullInt64
		L []*int
	}
	valid := sql.NullInt64{Valid: true}
	for i, k := range []key{{new(1), valid, []*int{nil}}, {nil, valid, nil}, {new(1), sql.NullInt64{}, nil}} {
		c := codecOf[key](t, Key)
		if c.Append(nil, unsafe.Pointer(&k)); c.Null != (i > 0) {
			t.Errorf("for %+v, Null is %v", k, c.Null)
		}
	}
}

func failure(f func()) (message string) {
	defer func() {
		if cause := recover(); cause != nil {
			message = cause.(Error).Error()
		}
	}()
	f()
	return ""
}

func TestWhatCannotBeStoredIsRefused(t *testing.T) {
	type tagged struct {
		N int `bobbin:"desc"`
	}
	for goType, want := range map[reflect.Type]string{
		reflect.TypeFor[struct{ F func() }](): "field F: func() cannot be stored",
		reflect.TypeFor[map[int]int]():        "has no order",
		reflect.TypeFor[*big.Rat]():           "has no order",
		reflect.TypeFor[tagged]():             "flow.Desc",
	} {
		if _, err := New(goType, Order); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v", goType, err)
		}
	}
	circle := &tree{}
	circle.children = []*tree{circle}
	if said := failure(func() { encode(t, Row, circle) }); !strings.Contains(said, "points to itself") {
		t.Errorf("a circle gives %q", said)
	}
	if said := failure(func() { encode[any](t, Row, tree{}) }); !strings.Contains(said, "holds a rowcodec.tree") {
		t.Errorf("a struct in an interface gives %q", said)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(f, Row, sample), false)
	f.Add(encode(f, Key, sample), true)
	f.Fuzz(func(t *testing.T, data []byte, isKey bool) {
		use := Row
		if isKey {
			use = Key
		}
		var v everything
		c, said := codecOf[everything](t, use), ""
		alloctest.Within(t, alloctest.For(data), func() { said = failure(func() { c.Decode(data, unsafe.Pointer(&v)) }) })
		if said == "" {
			again := encode(t, use, v)
			if third := encode(t, use, roundTrip(t, use, v)); len(third) > len(again) {
				t.Errorf("%x grew to %x", again, third)
			}
		}
	})
}

func TestStringsInKeysEscapeEveryZero(t *testing.T) {
	type key struct {
		Text   string
		Number int64
	}
	random, codec := rand.New(rand.NewPCG(1, 1)), codecOf[key](t, Key)
	for range 5000 {
		text := make([]byte, random.IntN(12))
		for i := range text {
			text[i] = []byte{0, 1, 1, 'a', 'b', 0x80, 0xFF, 0xFF}[random.IntN(8)]
		}
		k, ends := key{string(text), random.Int64N(1000) - 500}, []int{0}
		want := AppendInt(append(bytes.ReplaceAll(text, []byte{0}, []byte{0, 0xFF}), 0, 1), k.Number)
		flat := codec.AppendFlat(nil, []unsafe.Pointer{unsafe.Pointer(&k)}, ends)
		if single := encode(t, Key, k); !bytes.Equal(single, want) || !bytes.Equal(flat, want) || ends[0] != len(want) {
			t.Fatalf("%+v is %x alone and %x in a batch, want %x", k, single, flat, want)
		}
	}
}
