package bobbin_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/bobbin-mr/bobbin"
	"github.com/bobbin-mr/bobbin/bobbintest"
)

func withKey(dir, key string) []string {
	return []string{"-Dbobbin.embedded.dir=" + dir, "-Dbobbin.job.key=" + key}
}

func killed(t *testing.T, h *bobbin.Handle) {
	t.Helper()
	if _, err := h.Wait(t.Context()); !errors.Is(err, bobbin.ErrKilled) {
		t.Errorf("got %v, want a killed job", err)
	}
}

func TestARetryEndsTheEarlierRunWithItsKey(t *testing.T) {
	t.Parallel()
	for _, clientDies := range []bool{false, true} {
		dir, stuck, retry := t.TempDir(), newMishaps(t, "hang\n"), newMishaps(t, "fine\n")
		first := startCommand(t, withKey(dir, "sales/é 2024"), stuck)
		stuck.awaitHang(t)
		if clientDies { // Its master goes on for a while, to tidy up.
			noError(t, first.Process.Kill())
		}
		c, _ := embeddedClient(t, withKey(dir, "sales/é 2024")...)
		retry.Out = stuck.Out
		_, err := obey.Run(t.Context(), c, retry)
		noError(t, err)
		if clientDies {
			_ = first.Wait()
		} else {
			first.ends(7, "KILLED", "killed")
		}
		sameLines(t, bobbintest.Lines(t, retry.Out), "fine")
	}
}

func TestAKeySparesOtherKeysAndItsOwnRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start := func(c *bobbin.Client) *bobbin.Handle {
		h, err := obey.Start(t.Context(), c, newMishaps(t, "hang\n"))
		noError(t, err)
		return h
	}
	first, _ := embeddedClient(t, withKey(dir, "a")...)
	other, _ := embeddedClient(t, withKey(dir, "A")...)
	second, _ := embeddedClient(t, withKey(dir, "a")...)
	one, two, bystander := start(first), start(first), start(other)
	if one.Status().Done || two.Status().Done {
		t.Error("a run has ended its own job, or another key's")
	}
	retry := start(second)
	killed(t, one)
	killed(t, two)
	_, err := obey.Start(t.Context(), first, newMishaps(t, "fine\n"))
	if !errors.Is(err, bobbin.ErrKilled) || retry.Status().Done || bystander.Status().Done {
		t.Errorf("the earlier run's next job gives %v, and the others are at %v and %v", err, retry.Status(), bystander.Status())
	}
	for _, h := range []*bobbin.Handle{retry, bystander} {
		h.Kill()
		killed(t, h)
	}
	if keys := namesIn(t, dir); len(keys) != 1 || len(namesIn(t, dir+"/"+keys[0])) > 0 {
		t.Errorf("%v remain, or tickets in them", keys)
	}
}

func TestASessionThatARetryHasEndedSaysSo(t *testing.T) {
	t.Parallel()
	for _, hasMaster := range []bool{false, true} {
		dir, job := t.TempDir(), newMishaps(t, "fine\n")
		first, _ := embeddedClient(t, withKey(dir, "a")...)
		s, err := first.Session(t.Context())
		noError(t, err)
		if hasMaster {
			_, err = obey.Run(t.Context(), s, newMishaps(t, "fine\n"))
			noError(t, err)
		}
		retry, _ := embeddedClient(t, withKey(dir, "a")...)
		_, err = obey.Run(t.Context(), retry, job)
		noError(t, err)
		for _, next := range []mishaps{job, newMishaps(t, "fine\n")} {
			if _, err = obey.Run(t.Context(), s, next); bobbin.ExitStatus(err) != 7 {
				t.Errorf("with a master: %v, the next job has the status %d: %v", hasMaster, bobbin.ExitStatus(err), err)
			}
		}
	}
}

var keyed = bobbin.Define("keyed", func(j *bobbin.Job, p mishaps) error {
	j.Set("bobbin.job.key", p.Out)
	bobbin.MapOnly(j, bobbin.Lines(p.In), bobbin.TextOutput(p.Out, bobbin.Text, bobbin.Null), p.mapper)
	return nil
})

func TestOfRetriesThatRaceOneGoesOn(t *testing.T) {
	t.Parallel()
	c, _ := embeddedClient(t, "-Dbobbin.embedded.dir="+t.TempDir())
	job := newMishaps(t, "hang\n")
	handles := make([]*bobbin.Handle, 4)
	var racers sync.WaitGroup
	for i := range handles {
		racers.Go(func() {
			var err error
			if handles[i], err = keyed.Start(t.Context(), c, job); err != nil && !errors.Is(err, bobbin.ErrKilled) {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	live := 0
	for _, h := range handles {
		if h != nil {
			if !h.Status().Done {
				live++
			}
			h.Kill()
			killed(t, h)
		}
	}
	if live != 1 {
		t.Errorf("%d of the retries went on", live)
	}
}
