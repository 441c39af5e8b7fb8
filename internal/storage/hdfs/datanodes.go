package hdfs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/auth/sasl"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/storage/hdfs/internal/datanode"
)

// dataNodes holds what the transfers of one namespace share: how to connect, and which DataNodes are down.
// The NameNode takes ten minutes to notice a dead one.
type dataNodes struct {
	datanode.Client
	hdfs     *Store
	avoidFor time.Duration

	keyMu    sync.Mutex
	keyKnown bool
	key      *hadoopproto.DataEncryptionKeyProto

	mu   sync.Mutex
	down map[string]outage // The key is the DataNode's id.
}

type outage struct {
	node  *datanode.Node
	until time.Time
}

func newDataNodes(h *Store, r *conf.Reader) *dataNodes {
	d := &dataNodes{
		hdfs:     h,
		avoidFor: r.Duration("dfs.client.write.exclude.nodes.cache.expiry.interval.millis", 10*time.Minute, time.Millisecond),
		down:     map[string]outage{},
	}
	d.Client = datanode.Client{
		Name:        h.clientName,
		UseHostname: r.Bool("dfs.client.use.datanode.hostname", false),
		Timeout:     r.Duration("dfs.client.socket-timeout", time.Minute, time.Millisecond),
		Key:         d.transferKey,
	}
	if d.Timeout <= 0 { // Hadoop takes this for no limit.
		d.Timeout = 365 * 24 * time.Hour
	}
	if h.user.Secure() {
		d.Kerberos, d.Protection = true, readProtection(r)
		d.AllowSimple = r.Bool("ipc.client.fallback-to-simple-auth-allowed", false)
	}
	return d
}

// readProtection returns the levels that the setting lists, and after them those that are stronger than any of these.
func readProtection(r *conf.Reader) (levels []sasl.QOP) {
	all := []sasl.QOP{sasl.Authentication, sasl.Integrity, sasl.Privacy}
	weakest := len(all)
	for _, name := range r.List(datanode.ProtectionKey) {
		i := slices.IndexFunc(all, func(level sasl.QOP) bool { return strings.EqualFold(name, level.String()) })
		if i < 0 {
			r.Reject(datanode.ProtectionKey, "is not a list of authentication, integrity and privacy")
			break
		}
		levels, weakest = append(levels, all[i]), min(weakest, i)
	}
	return append(levels, all[weakest:]...)
}

// transferKey returns a live key if the NameNode says that transfers are encrypted.
func (d *dataNodes) transferKey(ctx context.Context, renew bool) (*hadoopproto.DataEncryptionKeyProto, error) {
	d.keyMu.Lock()
	defer d.keyMu.Unlock()
	if d.keyKnown && !renew && (d.key == nil || time.Now().UnixMilli() < int64(d.key.GetExpiryDate())) {
		return d.key, nil
	}
	if renew { // The NameNode may have been restarted with other settings.
		d.hdfs.defaults.Store(nil)
	}
	var key hadoopproto.GetDataEncryptionKeyResponseProto
	defaults, err := d.hdfs.serverDefaults(ctx)
	if defaults.GetEncryptDataTransfer() {
		err = d.hdfs.call(ctx, "getDataEncryptionKey", nil, &key)
	}
	d.key, d.keyKnown = key.DataEncryptionKey, err == nil
	return d.key, err
}

// noteFailure returns a transfer's error if it is a DataNode's, and remembers that DataNode if it is down.
func (d *dataNodes) noteFailure(ctx context.Context, err error) (*datanode.Error, bool) {
	failure, ok := errors.AsType[*datanode.Error](err)
	if !ok || ctx.Err() != nil {
		return nil, false
	}
	if failure.Down {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.down[idOf(failure.Node)] = outage{node: failure.Node, until: time.Now().Add(d.avoidFor)}
	}
	return failure, true
}

func (d *dataNodes) noteSuccess(n *datanode.Node) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.down, idOf(n))
}

func (d *dataNodes) isDown(n *datanode.Node) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return time.Now().Before(d.down[idOf(n)].until)
}

func (d *dataNodes) allDown() (nodes []*datanode.Node) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, o := range d.down {
		if time.Now().Before(o.until) {
			nodes = append(nodes, o.node)
		}
	}
	return nodes
}

// bestFirst keeps the NameNode's order, the nearest first, but moves those that are down to the end.
func (d *dataNodes) bestFirst(nodes []*datanode.Node) []*datanode.Node {
	var up, down []*datanode.Node
	for _, n := range nodes {
		if d.isDown(n) {
			down = append(down, n)
		} else {
			up = append(up, n)
		}
	}
	return append(up, down...)
}

func idOf(n *datanode.Node) string { return n.GetId().GetDatanodeUuid() }
