package hdfs

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/ipc"
)

// leastRenewalPause matters for a token near the end of its life, which a renewal no longer extends.
const leastRenewalPause = 5 * time.Second

func renewalExcluded(r *conf.Reader, authority string) bool {
	host := (&url.URL{Host: authority}).Hostname()
	return slices.Contains(r.List("mapreduce.job.hdfs-servers.token-renewal.exclude"), host)
}

// Token implements store.TokenIssuer.
func (h *Store) Token(ctx context.Context, renewer string) (token ipc.Token, needed bool, err error) {
	address := h.service.Addresses[0]
	if _, held := h.user.Token(h.service, address); held || !h.user.Secure() {
		return token, false, nil
	}
	if h.noRenewer {
		renewer = ""
	}
	var response hadoopproto.GetDelegationTokenResponseProto
	err = h.call(ctx, "getDelegationToken", &hadoopproto.GetDelegationTokenRequestProto{Renewer: &renewer}, &response)
	if err != nil || response.Token == nil {
		return token, false, err
	}
	if renewer != "" {
		h.renewable.Store(response.Token)
	}
	token = ipc.TokenFromProto(response.Token)
	if token.Service = h.service.TokenService; token.Service == "" {
		token.Service, err = h.user.TokenService(address)
	}
	return token, err == nil, err
}

// KeepToken implements store.TokenIssuer, for the KMS's token too.
func (h *Store) KeepToken(ctx context.Context) error {
	var keepers errgroup.Group
	keepers.Go(func() error { return h.keepKMSToken(ctx) })
	keepers.Go(func() error { return h.keepNameNodeToken(ctx) })
	return keepers.Wait()
}

func (h *Store) keepNameNodeToken(ctx context.Context) error {
	token := h.renewable.Load()
	if token == nil {
		return nil
	}
	return keep(ctx, h.service.Name, func(ctx context.Context) (time.Time, error) {
		var response hadoopproto.RenewDelegationTokenResponseProto
		err := h.call(ctx, "renewDelegationToken", &hadoopproto.RenewDelegationTokenRequestProto{Token: token}, &response)
		return time.UnixMilli(int64(response.GetNewExpiryTime())), err
	}, func(ctx context.Context) error {
		return h.call(ctx, "cancelDelegationToken", &hadoopproto.CancelDelegationTokenRequestProto{Token: token}, nil)
	})
}

// keep renews a token until ctx ends, and then cancels it. A renewal that fails is repeated while the token lasts.
func keep(
	ctx context.Context, server string, renew func(context.Context) (time.Time, error), cancel func(context.Context) error,
) error {
	var expiry time.Time
	for ctx.Err() == nil {
		if later, err := renew(ctx); err == nil {
			expiry = later
		} else if ctx.Err() == nil && time.Now().After(expiry) {
			return fmt.Errorf("renewing the job's token for %s: %w", server, err)
		}
		_ = pause(ctx, max(time.Until(expiry)/2, leastRenewalPause))
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer stop()
	if err := cancel(ctx); err != nil {
		return fmt.Errorf("cancelling the job's token for %s: %w", server, err)
	}
	return nil
}
