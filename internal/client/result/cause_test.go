package result

import (
	"testing"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/storage/commit"
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
)

func TestCauseOfAFailure(t *testing.T) {
	exists := commit.Exists(t.Context(), fs.New(conf.New(), nil), "file:"+t.TempDir())
	for diagnostics, want := range map[string]Cause{
		"attempt_1_0001_m_000000_0 failed on n1: the input has changed":              TaskFailed,
		"Task failed task_1_0001_m_000000\nJob failed as tasks failed.":              TaskFailed,
		"setting up the output: " + exists.Error():                                   OutputExists,
		"committing the job: attempt_1_0001_m_000000_0 failed to write its file":     JobFailed,
		"Application application_1_0001 failed 2 times due to AM Container exit 137": JobFailed,
	} {
		if got := CauseOf(Failed, diagnostics); got != want {
			t.Errorf("%q has the cause %s, want %s", diagnostics, got, want)
		}
	}
}
