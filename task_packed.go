package bobbin

import "github.com/bobbin-mr/bobbin/internal/hadoop/counters"

// CountPacked keeps the job's counters true for a task that packs many records into each value of a shuffle.
// Give it how many more records than values the task has read, and has emitted.
func (t *Task) CountPacked(read, emitted int) {
	t.attempt.Counters.Add(counters.ReduceInputRecords, int64(read))
	t.attempt.Counters.Add(counters.MapOutputRecords, int64(emitted))
}

// CountGroups is for a reducer that forms its own groups. Once it has said how many there were, the counters and the
// diagnosis leave out those of the shuffle.
func (t *Task) CountGroups(groups int64) { t.ownGroups = &groups }

// NoteGroup tells of a group that a reducer has formed itself. If it makes the job slow, the diagnosis names its key.
func (t *Task) NoteGroup(key string, records int64) {
	const longest = 80
	if records > t.attempt.HotRecords {
		t.attempt.HotKey, t.attempt.HotRecords = key[:min(len(key), longest)], records
	}
}
