package umbilical

import (
	"reflect"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

func samplePage() *MapOutputs {
	job := ids.Job{Cluster: 1700000000000, Seq: 12}
	return &MapOutputs{
		Reducer: ids.Attempt{Task: ids.Task{Job: job, Kind: ids.Reduce, Index: 999}, Number: 1001},
		News: []MapOutput{
			{
				Attempt: ids.Attempt{Task: ids.Task{Job: job, Kind: ids.Reduce, Index: 99999}, Number: 2},
				Host:    "n1.example", Port: 13562, Builtin: true, Empty: []byte{5, 0},
			},
			{Attempt: ids.Attempt{Task: ids.Task{Job: job, Kind: ids.Map}}, State: Lost},
		},
	}
}

func TestPageRoundTrips(t *testing.T) {
	data := samplePage().encode()
	var got MapOutputs
	if err := got.decode(data); err != nil || !reflect.DeepEqual(&got, samplePage()) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := got.decode(data[:len(data)-1]); err == nil {
		t.Error("a cut page was accepted")
	}
}

func FuzzPage(f *testing.F) {
	data := samplePage().encode()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second MapOutputs
		if first.decode(data) != nil {
			return
		}
		again := first.encode()
		if err := second.decode(again); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
	})
}
