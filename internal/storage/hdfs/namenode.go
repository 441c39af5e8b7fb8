package hdfs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2/hadoopconf"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-mr/bobbin/hadoopproto"
	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
	"github.com/bobbin-mr/bobbin/internal/hadoop/login"
	"github.com/bobbin-mr/bobbin/internal/storage/store"
	"github.com/bobbin-mr/bobbin/ipc"
)

const (
	defaultPort = "8020"
	// A NameNode that has never answered is probably a wrong address.
	firstPatience   = 2 * time.Second
	firstPatienceHA = 10 * time.Second
)

// nameNodeOf finds the NameNodes behind the authority of a path: a nameservice, or a host with or without a port.
func nameNodeOf(c *conf.Conf, authority string) (login.Service, error) {
	s := login.Service{
		Name:         "the NameNode of hdfs://" + authority,
		Protocol:     "org.apache.hadoop.hdfs.protocol.ClientProtocol",
		PrincipalKey: "dfs.namenode.kerberos.principal",
		TokenKind:    "HDFS_DELEGATION_TOKEN",
	}
	if authority == "" {
		return s, errors.New("it names no NameNode; write hdfs://host:port/path, or set fs.defaultFS to hdfs://host:port")
	}
	r := c.Reader()
	if strings.HasPrefix(r.String("fs.defaultFS", "")+"/", "hdfs://"+authority+"/") {
		s.Name = "the NameNode (fs.defaultFS)"
	}
	nameservice := strings.TrimSuffix(authority, ":"+defaultPort)
	site := hadoopconf.HadoopConf{"dfs.nameservices": nameservice}
	for key, value := range c.All() {
		if strings.HasPrefix(key, "dfs.ha.namenodes.") || strings.HasPrefix(key, "dfs.namenode.rpc-address.") {
			site[key] = strings.TrimSpace(value)
		}
	}
	if ids := r.List("dfs.ha.namenodes." + nameservice); len(ids) > 0 {
		for _, address := range site.NamenodesForNameservice(nameservice) {
			s.Addresses, s.TokenService = append(s.Addresses, withPort(address)), "ha-hdfs:"+nameservice
		}
		if len(s.Addresses) < len(ids) {
			return s, fmt.Errorf("dfs.ha.namenodes.%s lists %v, and each needs an address of its own, "+
				"as in dfs.namenode.rpc-address.%[1]s.%[3]s",
				nameservice, ids, ids[0])
		}
	}
	if s.Addresses == nil {
		s.Addresses = []string{withPort(authority)}
	}
	return s, r.Err()
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return address + ":" + defaultPort
}

// call calls the NameNode. The response may be nil.
func (h *Store) call(ctx context.Context, method string, request, response proto.Message) error {
	return translate(h.nameNode.Call(ctx, method, request, response))
}

// serverDefaults returns the settings that the NameNode prescribes for its clients.
func (h *Store) serverDefaults(ctx context.Context) (*hadoopproto.FsServerDefaultsProto, error) {
	if known := h.defaults.Load(); known != nil {
		return known, nil
	}
	var response hadoopproto.GetServerDefaultsResponseProto
	if err := h.call(ctx, "getServerDefaults", nil, &response); err != nil {
		return nil, err
	}
	h.defaults.Store(response.ServerDefaults)
	return response.ServerDefaults, nil
}

// meanings has the errors of package os that exceptions stand for.
var meanings = map[string]error{
	"FileNotFoundException":        os.ErrNotExist,
	"NoLocationException":          os.ErrNotExist, // A Router says this or the next of a path outside its mounts.
	"RouterResolveException":       os.ErrNotExist,
	"FileAlreadyExistsException":   os.ErrExist,
	"AlreadyBeingCreatedException": os.ErrExist,
	"RecoveryInProgressException":  os.ErrExist,
	"AccessControlException":       os.ErrPermission,
}

func translate(err error) error {
	for class, meaning := range meanings {
		if ipc.IsRemote(err, class) {
			return store.Meaning(err, meaning)
		}
	}
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
