package umbilical

import (
	"reflect"
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/ids"
)

func sampleNews() *MapOutputs {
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

// samplePage names the second host of the list.
func samplePage(firstHost int, hosts ...string) *Page {
	m := sampleNews()
	return &Page{Reducer: m.Reducer, FirstHost: firstHost, Hosts: hosts, News: m.News[1].Append(m.News[0].Append(nil, 1), 0)}
}

func TestPagesAddToTheHosts(t *testing.T) {
	for name, p := range map[string]*Page{
		"added": samplePage(1, "n1.example"), "replaced": samplePage(0, "other", "n1.example"),
	} {
		hosts := hostList{"n0.example"}
		for _, p := range []*Page{p, samplePage(2)} {
			if got, err := hosts.read(p); err != nil || !reflect.DeepEqual(got, sampleNews()) {
				t.Errorf("%s: got %+v, %v", name, got, err)
			}
		}
	}
}

func TestBadPagesAreRefused(t *testing.T) {
	cut := samplePage(1, "n1.example")
	cut.News = cut.News[:len(cut.News)-1]
	for name, p := range map[string]*Page{"a cut": cut, "an unknown host": samplePage(1), "a gap in hosts": samplePage(2, "n2")} {
		if _, err := (&hostList{"n0.example"}).read(p); err == nil {
			t.Errorf("a page with %s was accepted", name)
		}
	}
}
