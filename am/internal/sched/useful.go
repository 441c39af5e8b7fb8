package sched

import "math"

// load is what a worker last said of its machine. The sum over all workers is positive if most are crowded.
type load int8

const (
	spare   load = -1
	crowded load = +1
)

// crowded reports whether most workers are on machines with no core to spare.
func (s *Scheduler) crowded() bool { return s.loadVotes() > 0 }

func (s *Scheduler) loadVotes() (votes int) {
	for _, w := range s.pool.live.items {
		votes += int(w.load)
	}
	return votes
}

// usefulWorkers is how many workers have enough to do in what is left of a group's ready stages, going by their input
// and by how long their tasks take.
func (s *Scheduler) usefulWorkers(g *group) int {
	var (
		open        int
		work, bytes float64
	)
	for _, st := range g.stages {
		if st.ready {
			left := st.plan.Tasks - st.completed
			open, work, bytes = open+left, work+float64(left)*float64(max(st.mean(), st.longest)), bytes+float64(st.remainingBytes)
		}
	}
	if !s.config.CostlyContainers {
		return open
	}
	useful, votes := max(work/float64(workPerWorker), bytes/bytesPerWorker), s.loadVotes()
	if votes > 0 {
		useful = bytes / bytesPerWorker
	}
	if cores := s.config.CoresPerNode; cores > 0 && -2*votes <= s.pool.live.len() {
		// Until most of its workers have seen cores to spare, the job counts on half the cores of the nodes that it knows.
		useful = min(useful, float64(max(len(s.nodes.all), leastNodes)*max(cores/2, 1)))
	}
	useful = max(useful, work/float64(crowdedWorkPerWorker))
	return max(1, int(math.Ceil(min(float64(open), useful))))
}

// soonFree counts the maps' workers that reducers had better wait for. On crowded machines, a shuffle
// beside a short map stage would only slow it down.
func (s *Scheduler) soonFree() (count int) {
	if !s.config.CostlyContainers || s.reducersOverdue() || !s.crowded() {
		return 0
	}
	for _, a := range s.maps.running.items {
		if s.canRun(a.worker, &s.reduces) {
			count++
		}
	}
	return count
}
