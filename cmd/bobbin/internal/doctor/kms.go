package doctor

import (
	"context"
	"errors"

	"github.com/bobbin-mr/bobbin/internal/hadoop/kms"
)

func (d *doctor) keyServer(ctx context.Context) Result {
	const remedy = "Check " + kms.Setting + ", that the KMS runs, that this machine may reach its port, " +
		"and for HTTPS that the trust store in ssl-client.xml has its certificate."
	client, err := d.fs.KMS(ctx, "/")
	switch {
	case errors.Is(err, kms.ErrNotKMS):
		return warning(err.Error(), "Keep the job's files out of encryption zones.")
	case err != nil:
		return failed(err, remedy)
	case client == nil:
		return ok("none, so there are no encryption zones")
	}
	switch servers, failures := client.Check(ctx); len(failures) {
	case 0:
		return ok("%s", client.URI())
	case servers:
		return failed(errors.Join(failures...), remedy)
	default:
		return warning(errors.Join(failures...).Error(), remedy)
	}
}
