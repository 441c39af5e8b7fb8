package bobbin

import (
	"context"
	"errors"

	"github.com/bobbin-mr/bobbin/internal/hadoop/counters"
	"github.com/bobbin-mr/bobbin/internal/job/graph"
)

// Adapt returns an output that converts each record and writes it to out. Unlike a wrapper of your own, it also works if
// out is a shuffle or a broadcast. The result must itself be the output of [MapOnly] or [Reduce], and not be wrapped again.
func Adapt[KI, VI, K, V any](out Output[K, V], convert func(KI, VI) (K, V)) Output[KI, VI] {
	return adapted[KI, VI]{
		addStage: func(j *Job, planned graph.Stage) *Stage { return addStage(j, planned, out) },
		write: func(t *Task, s *Stage, records counters.ID, body func(func(KI, VI)) error) error {
			return writeOutput(t, s, out, records, func(emit func(K, V)) error {
				calls := t.newCallCheck()
				return body(func(key KI, value VI) {
					calls.enter()
					emit(convert(key, value))
					calls.leave()
				})
			})
		},
	}
}

type adapted[K, V any] struct {
	addStage func(*Job, graph.Stage) *Stage
	write    func(t *Task, s *Stage, records counters.ID, body func(emit func(K, V)) error) error
}

var errWrappedAdapter = errors.New("the result of Adapt must be given straight to MapOnly or Reduce")

func (adapted[K, V]) Check(context.Context, *Env) error { return errWrappedAdapter }
func (adapted[K, V]) Open(*Task) (Writer[K, V], error)  { return nil, errWrappedAdapter }
