package submit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/bobbin-mr/bobbin/internal/client/result"
)

// KeySetting names a piece of work, so that a later run of it ends the earlier ones.
const KeySetting = "bobbin.job.key"

// A Run is one try at a piece of work. Its jobs do not end each other. The zero value is ready.
type Run struct {
	mu    sync.Mutex
	ranks map[bool]rank // The key says whether the rank is on YARN.
}

// A rank puts runs in order. On YARN it is an application id, so no clocks are compared.
type rank struct{ epoch, number int64 }

func (r rank) String() string { return fmt.Sprint(r.epoch, "_", r.number) }

func parseRank(text string) (r rank, ok bool) {
	_, err := fmt.Sscanf(text, "%d_%d", &r.epoch, &r.number)
	return r, err == nil
}

// after is false between two epochs, since those of different ResourceManagers say nothing about their order.
func (r rank) after(other rank) bool { return r.epoch == other.epoch && r.number > other.number }

// rank returns the run's rank, which its first job draws.
func (r *Run) rank(yarn bool, draw func() (rank, error)) (rank, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known, ok := r.ranks[yarn]; ok {
		return known, nil
	}
	drawn, err := draw()
	if err == nil {
		if r.ranks == nil {
			r.ranks = map[bool]rank{}
		}
		r.ranks[yarn] = drawn
	}
	return drawn, err
}

// key is a job's key. The zero value stands for a job that has none.
type key struct {
	text   string
	digest string // This suits a tag or a file's name, whatever the text is.
	rank   rank
	local  *localTicket // This is nil on YARN.
}

func (k *key) superseded() error {
	return fmt.Errorf("%w: a later run with the %s %q has started", result.ErrKilled, KeySetting, k.text)
}

// claimKey ends the earlier runs with the job's key. It comes before the job's output is checked, since they may hold that.
func (s *submission) claimKey(ctx context.Context, run *Run, yarn bool) error {
	r := s.conf.Reader()
	if s.key.text = r.String(KeySetting, ""); s.key.text == "" {
		return r.Err()
	}
	// A key that the definition sets is that of one job, so a service can try the job again with the same client.
	if run == nil || s.key.text != s.given.Reader().String(KeySetting, "") {
		run = new(Run)
	}
	sum := sha256.Sum256([]byte(s.key.text))
	s.key.digest = fmt.Sprintf("%x", sum[:16])
	if yarn {
		return s.claimKeyOnYARN(ctx, run)
	}
	return s.claimKeyLocally(ctx, run)
}
