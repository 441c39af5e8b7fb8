package column

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
)

func rowsOf(columns ...*Type) *Type { return &Type{Kind: Struct, Fields: columns} }

// read returns the good rows, and the causes of the bad ones.
func read[T any](rows *Type, path string, filter Filter, columns ...*Vector) (got []T, bad []string, err error) {
	r, err := NewReader[T]("test", filter, rows, Partitions(path))
	if err != nil {
		return nil, nil, err
	}
	skip := func(cause error) error { bad = append(bad, cause.Error()); return nil }
	_, err = r.YieldBatches(&Vector{Len: columns[0].Len, Fields: columns}, skip, func(batch []T) bool {
		got = append(got, batch...)
		return true
	})
	return got, bad, err
}

func ints(values ...int64) *Vector { return &Vector{Len: len(values), Ints: values} }

func floats(values ...float64) *Vector { return &Vector{Len: len(values), Floats: values} }

func texts(values ...string) *Vector {
	v := &Vector{Len: len(values)}
	for _, value := range values {
		v.AppendBytes([]byte(value))
	}
	return v
}

func wide(digits string) *Vector {
	x, _ := new(big.Int).SetString(digits, 10)
	b := make([]byte, 16)
	PutTwosComplement(b, x)
	return texts(string(b))
}

func TestConversionsAreExact(t *testing.T) {
	const unfit, refused = "bad record", "refused"
	var (
		i64, u64 = Type{Kind: Int, Bits: 64}, Type{Kind: Uint, Bits: 64}
		f64      = Type{Kind: Float, Bits: 64}
		cents    = Type{Kind: Decimal, Precision: 38, Scale: 2}
		micros   = Type{Kind: Timestamp, Unit: time.Microsecond}
		seconds  = Type{Kind: Timestamp, Unit: time.Second}
		oldDate  = Type{Kind: Date, OldCalendar: time.UTC}
		nines    = strings.Repeat("9", 38)
	)
	for _, c := range []struct {
		from  Type
		value *Vector
		field any
		tag   string
		want  string
	}{
		{i64, ints(127), int8(0), "", "127"},
		{i64, ints(128), int8(0), "", unfit},
		{i64, ints(-1), uint64(0), "", unfit},
		{u64, ints(-1), uint64(0), "", "18446744073709551615"},
		{u64, ints(-1), int64(0), "", unfit},
		{u64, ints(-1), int8(0), "", unfit},
		{u64, ints(-1), 0.0, "", unfit},
		{i64, ints(1 << 60), 0.0, "", "1.152921504606847e+18"},
		{i64, ints(1<<53 + 1), 0.0, "", unfit},
		{i64, ints(1<<24 + 1), float32(0), "", unfit},
		{i64, ints(5), int64(0), "decimal(2:12)", "500"},
		{i64, ints(math.MaxInt64), int64(0), "decimal(2:12)", unfit},
		{i64, ints(1), "", "", refused},
		{i64, ints(1), time.Time{}, "", refused},
		{f64, floats(-3), int16(0), "", "-3"},
		{f64, floats(3.5), 0, "", unfit},
		{f64, floats(1 << 63), 0, "", unfit},
		{f64, floats(math.NaN()), 0, "decimal(2:12)", unfit},
		{f64, floats(0.1), float32(0), "", unfit},
		{f64, floats(0.5), float32(0), "", "0.5"},
		{f64, floats(12.34), 0, "decimal(2:12)", "1234"},
		{cents, ints(1234), 0.0, "", "12.34"},
		{cents, ints(1234), 0, "", unfit},
		{cents, ints(1200), 0, "", "12"},
		{cents, ints(1234), 0, "decimal(1:12)", unfit},
		{cents, wide("-5"), int32(0), "decimal(2:9)", "-5"},
		{cents, wide("-5"), [2]byte{}, "decimal(2:4)", "[255 251]"},
		{cents, wide("-" + nines), "", "", "-" + nines[2:] + ".99"},
		{cents, wide(nines), &big.Rat{}, "", nines + "/100"},
		{cents, wide(nines), &big.Int{}, "decimal(2:38)", nines},
		{cents, wide(nines), 0.0, "", unfit},
		{cents, wide("9223372036854775808"), 0, "decimal(2:38)", unfit},
		{micros, ints(-62135596800e6), time.Time{}, "", "0001-01-01 00:00:00 +0000 UTC"},
		{micros, ints(253402300800e6 - 1), time.Time{}, "timestamp(millisecond)", "9999-12-31 23:59:59.999999 +0000 UTC"},
		{micros, ints(math.MaxInt64), time.Time{}, "", unfit},
		{micros, ints(-2000), 0, "timestamp", "-2"},
		{micros, ints(2001), 0, "timestamp", unfit},
		{micros, ints(2001), 0, "", "2001"},
		{micros, ints(1), time.Second, "", refused},
		{seconds, &Vector{Len: 1, Ints: []int64{1}, Nanos: []int64{5000}}, 0, "timestamp(microsecond)", "1000005"},
		{seconds, ints(1), 0, "", refused},
		{Type{Kind: Time, Unit: time.Millisecond}, ints(3600e3), time.Second, "", "1h0m0s"},
		{oldDate, ints(-719164), time.Time{}, "", "0001-01-01 00:00:00 +0000 UTC"},
		{oldDate, ints(-141428), time.Time{}, "", "1582-10-04 00:00:00 +0000 UTC"},
		{oldDate, ints(-141427), time.Time{}, "", "1582-10-15 00:00:00 +0000 UTC"},
		{oldDate, ints(-719164), int32(0), "date", "-719162"},
		{Type{Kind: UUID}, texts("0123456789abcdef"), "", "", "30313233-3435-3637-3839-616263646566"},
		{Type{Kind: Bytes}, texts("abc"), [2]byte{}, "", unfit},
		{Type{Kind: String}, texts(`{"a":1}`), map[string]int{}, "json", "map[a:1]"},
	} {
		f := Field{Type: reflect.TypeOf(c.field)}
		if err := f.parseTag("x," + c.tag); err != nil {
			t.Fatal(err)
		}
		for _, v := range []*Vector{c.value, {Len: 1, Dict: c.value, Index: []int32{0}}} {
			b, to, got := binder{wanted: map[*Type]bool{}, bad: map[int]error{}}, reflect.New(f.Type), refused
			if fill, err := b.bind(f, &c.from, "x"); err == nil {
				fill(v, []place{{at: to.UnsafePointer()}}, 0)
				if got = fmt.Sprint(to.Elem()); b.bad[0] != nil {
					got = unfit
				}
			}
			if got != c.want {
				t.Errorf("%v %+v into %v %q: got %s, want %s", &c.from, *c.value, f.Type, c.tag, got, c.want)
			}
		}
	}
}

func TestNullsAndNesting(t *testing.T) {
	type item struct {
		Qty      int
		Discount *float64
	}
	type order struct{ Items []item }
	rows := rowsOf(&Type{Name: "items", Kind: List, Fields: []*Type{rowsOf(&Type{Name: "QTY", Kind: Int})}})
	qty := &Vector{Len: 3, Null: []bool{false, false, true}, Ints: []int64{5, 6}}
	items := &Vector{
		Len: 4, Null: []bool{false, true, false, false}, Lengths: []int32{2, 0, 1},
		Fields: []*Vector{{Len: 3, Fields: []*Vector{qty}}},
	}
	got, bad, err := read[order](rows, "", Filter{}, items)
	if want := []order{{[]item{{Qty: 5}, {Qty: 6}}}, {}, {[]item{}}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
	if len(bad) != 1 || !strings.Contains(bad[0], "items.element.QTY: NULL") || !strings.Contains(bad[0], "pointer") {
		t.Errorf("the bad records are %q", bad)
	}
	all, _, _ := read[any](rows, "", Filter{}, items)
	want := "[map[items:[map[QTY:5] map[QTY:6]]] map[items:<nil>] map[items:[]] map[items:[map[QTY:<nil>]]]]"
	if fmt.Sprint(all) != want {
		t.Errorf("got %v", all)
	}

	fields, _ := Fields(reflect.TypeFor[order](), "test")
	absent := NewAbsent(fields)
	absent.See(rows, "")
	if w := absent.Warnings(); absent.Done() || len(w) != 1 || !strings.Contains(w[0], `Items.Discount`) {
		t.Errorf("the warnings are %q", w)
	}
}

func TestNamesMatchExactlyFirst(t *testing.T) {
	fields := []Field{{Name: "id"}, {Name: "ID"}, {Name: "Shop"}}
	if got, err := Match(fields, []string{"shop", "ID"}); err != nil || fmt.Sprint(got) != "[-1 1 0]" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Match(fields, []string{"shop", "SHOP"}); err == nil {
		t.Error("two columns matched one field")
	}
}

func TestPartitionsFillMissingFields(t *testing.T) {
	type row struct {
		N    int
		Day  time.Time
		Shop *string
		Till *int
	}
	got, bad, err := read[row](rowsOf(&Type{Name: "n", Kind: Int}), "/t/day=2024-02-29/shop=a%2Fb%/till="+DefaultPartition+"/n=9/f",
		Filter{}, ints(1, 2))
	day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
	if want := []row{{1, day, new("a/b%"), nil}, {2, day, new("a/b%"), nil}}; !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, %v, %v", got, bad, err)
	}
	if got[0].Shop == got[1].Shop {
		t.Error("two rows share a pointer")
	}
}

// A group may be skipped exactly when no value between its bounds would be kept.
func TestStatisticsAgreeWithRows(t *testing.T) {
	type row struct{ N *int16 }
	rows := rowsOf(&Type{Name: "n", Kind: Int})
	for accept := Below; accept <= Below|Same|Above; accept++ {
		for value := range 7 {
			filter := Combine(true, []Filter{Compare("n", accept, value), Compare("n", IsNull, nil)})
			kept, _, err := read[row](rows, "", filter, ints(2, 3, 4))
			if err != nil {
				t.Fatal(err)
			}
			r, _ := NewReader[row]("test", filter, rows, nil)
			if may := r.MayMatch(func(*Type) Stats { return Stats{Bounds: ints(2, 4), NoNulls: true} }); may != (len(kept) > 0) {
				t.Errorf("relation %b to %d keeps %d rows, but MayMatch is %v", accept, value, len(kept), may)
			}
			if !r.MayMatch(func(*Type) Stats { return Stats{Bounds: ints(2, 4)} }) {
				t.Error("a group that may have NULLs is skipped")
			}
		}
	}
	for _, filter := range []Filter{
		Compare("m", Same, 1), Compare("n", Same, "1"), Compare("n", Same, 1.5), Compare("n", Same, nil),
	} {
		if _, err := NewReader[row]("test", filter, rows, nil); err == nil {
			t.Errorf("%v is accepted", filter)
		}
	}
}
