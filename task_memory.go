package bobbin

import "github.com/bobbin-mr/bobbin/internal/storage/scratch"

// Memory says how many bytes the task's own tables and buffers may take. It follows the size of the container.
func (t *Task) Memory() int { return t.attempt.Memory }

// Spill keeps a copy of data on the node's disk, encrypted, until the attempt ends. The result reads it back, into room
// if that is large enough. If the disk fails, either call aborts the attempt.
func (t *Task) Spill(data []byte) (read func(room []byte) []byte) {
	if t.spilled == nil {
		t.spilled = new(scratch.File)
		t.Cleanup(t.spilled.Close)
	}
	piece, err := t.spilled.Put(data)
	if err != nil {
		t.Abort(err)
	}
	return func(room []byte) []byte {
		data, err := t.spilled.Get(room, piece)
		if err != nil {
			t.Abort(err)
		}
		t.Progress()
		return data
	}
}
