package store

import (
	"context"

	"github.com/bobbin-mr/bobbin/internal/hadoop/kms"
	"github.com/bobbin-mr/bobbin/ipc"
)

// A Zoner can have encryption zones, which are directories whose files are encrypted with keys from a KMS.
type Zoner interface {
	// KMS returns nil if the store has none.
	KMS(ctx context.Context) (*kms.Client, error)
	// Zone identifies the zone that holds a path, or would hold it. It returns 0 if there is none.
	Zone(ctx context.Context, p string) (int64, error)
	// AddKMSToken lets a job's processes use the KMS. A failure is only a warning unless this process has needed a key.
	AddKMSToken(ctx context.Context, renewer string, job *ipc.Credentials, warn func(string)) error
}
