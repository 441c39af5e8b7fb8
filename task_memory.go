package bobbin

import "github.com/bobbin-mr/bobbin/internal/storage/scratch"

// Memory returns how many bytes your code should keep in tables and buffers of its own, given the container's size.
// Nothing enforces it. [Task.Spill] can hold what does not fit.
func (t *Task) Memory() int { return t.attempt.Memory }

// Spill keeps a copy of data on the node's disk, encrypted, until the attempt ends. The function that it returns reads the
// copy back, any number of times, and uses buf for it if that is large enough. If the disk fails, either calls [Task.Abort].
func (t *Task) Spill(data []byte) (read func(buf []byte) []byte) {
	if t.spilled == nil {
		t.spilled = new(scratch.File)
		t.Cleanup(t.spilled.Close)
	}
	piece, err := t.spilled.Put(data)
	if err != nil {
		t.Abort(err)
	}
	return func(buf []byte) []byte {
		data, err := t.spilled.Get(buf, piece)
		if err != nil {
			t.Abort(err)
		}
		t.Progress()
		return data
	}
}
