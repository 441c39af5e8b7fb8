package umbilical

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

// setAll gives every part of v a value, so that the test meets each field that a message comes to have.
func setAll(v reflect.Value, r *rand.Rand) {
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(int64(r.Uint64()) >> r.IntN(64))
	case v.CanUint():
		v.SetUint(r.Uint64())
	case v.CanFloat():
		v.SetFloat(r.NormFloat64())
	case kind == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case kind == reflect.String:
		v.SetString("not UTF-8: \xff" + string(r.Int32N(1000)))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		setAll(v.Elem(), r)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			setAll(field, r)
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range 2 {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			setAll(key, r)
			setAll(value, r)
			v.SetMapIndex(key, value)
		}
	default:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			setAll(v.Index(i), r)
		}
	}
}

func fullMessage(seed uint64) (m Message) {
	setAll(reflect.ValueOf(&m).Elem(), rand.New(rand.NewPCG(seed, 0)))
	return m
}

func TestMessagesRoundTrip(t *testing.T) {
	messages := []Message{{}, {Ready: &Ready{}}, {Watch: &Watch{}}, {Ended: &Ended{}}, {Welcome: &Welcome{}}}
	for seed := range uint64(20) {
		messages = append(messages, fullMessage(seed))
	}
	for _, want := range messages {
		var got Message
		data := want.append(nil)
		err := got.decode(data)
		if clear(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestMessageOfAnotherLengthIsRefused(t *testing.T) {
	data := new(fullMessage(0)).append(nil)
	for size := range data {
		if new(Message).decode(data[:size]) == nil {
			t.Fatalf("%d of %d bytes were accepted", size, len(data))
		}
	}
	if new(Message).decode(append(data, 0)) == nil {
		t.Error("an extra byte was accepted")
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(new(fullMessage(0)).append(nil))
	f.Add((&Message{Page: samplePage(0, "n0", "n1")}).append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Message
		if first.decode(data) != nil {
			return
		}
		if first.Page != nil {
			_, _ = new(hostList).read(first.Page) // It must not panic.
		}
		// Only lengths are compared, since maps have no order and NaN equals nothing.
		again := first.append(nil)
		if err := second.decode(again); err != nil || len(second.append(nil)) != len(again) {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
	})
}
