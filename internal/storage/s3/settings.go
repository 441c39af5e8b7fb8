package s3

import (
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bobbin-mr/bobbin/internal/hadoop/conf"
)

const prefix = "fs.s3a."

// These are S3's limits on an upload.
const (
	minPartSize = 5 << 20
	maxPartSize = 5 << 30
	maxParts    = 10_000
)

// names finds the settings of one bucket.
type names struct {
	conf   *conf.Conf
	bucket string
}

func (n names) own(option string) string { return prefix + "bucket." + n.bucket + "." + option }

// key returns the setting that decides an option such as "endpoint": the bucket's own if that is set.
func (n names) key(option string) string {
	if n.conf.IsSet(n.own(option)) {
		return n.own(option)
	}
	return prefix + option
}

// settings are a bucket's, other than its secrets.
type settings struct {
	names
	endpoint, region               string
	pathStyle, fips, requesterPays bool
	proxy                          *url.URL
	acl                            types.ObjectCannedACL
	storageClass                   types.StorageClass

	blockSize, partSize         int64
	pageSize                    int32
	connectTimeout, idleTimeout time.Duration
	failures, throttling        backoff
}

// unsupported are the options that bobbin cannot honour, and that it would be wrong to pass over.
var unsupported = [][2]string{
	{"delegation.token.binding", "names a Java class that gets keys, which bobbin cannot run; give it keys or a role"},
	{"custom.signers", "names a Java class that signs requests, which bobbin cannot run"},
	{"http.signer.class", "names a Java class that signs requests, which bobbin cannot run"},
	{"accesspoint.arn", "names an access point, which bobbin does not support; use its alias as the bucket's name"},
	{"encryption.context", "asks for an encryption context, which bobbin cannot send"},
}

func readSettings(c *conf.Conf, bucket string) (settings, error) {
	r, s := c.Reader(), settings{names: names{c, bucket}}
	for _, option := range unsupported {
		if r.String(s.key(option[0]), "") != "" {
			r.Reject(s.key(option[0]), option[1])
		}
	}
	s.region = r.String(s.key("endpoint.region"), "")
	s.readEndpoint(r)
	s.readProxy(r)
	s.pathStyle, s.fips = r.Bool(s.key("path.style.access"), false), r.Bool(s.key("endpoint.fips"), false)
	s.requesterPays = r.Bool(s.key("requester.pays.enabled"), false)
	s.storageClass = types.StorageClass(strings.ToUpper(r.String(s.key("create.storage.class"), "")))
	s.readACL(r)

	s.blockSize = r.SizeIn(s.key("block.size"), 128<<20, 1, 1<<50)
	s.partSize = max(minPartSize, r.SizeIn(s.key("multipart.size"), 64<<20, 1, maxPartSize)) // Hadoop raises it too.
	s.pageSize = int32(min(1000, r.IntIn(s.key("paging.maximum"), 1000, 1, 1<<30)))
	s.connectTimeout = r.Duration(s.key("connection.establish.timeout"), 30*time.Second, time.Millisecond)
	s.idleTimeout = r.Duration(s.key("connection.timeout"), 200*time.Second, time.Millisecond)
	s.failures = backoff{
		limit: r.IntIn(s.key("retry.limit"), 7, 0, 1000),
		first: r.Duration(s.key("retry.interval"), 500*time.Millisecond, time.Millisecond),
	}
	s.throttling = backoff{
		limit: r.IntIn(s.key("retry.throttle.limit"), 20, 0, 1000),
		first: r.Duration(s.key("retry.throttle.interval"), 100*time.Millisecond, time.Millisecond),
	}
	return s, r.Err()
}

var regionInHost = regexp.MustCompile(`[.-]([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com(?:\.cn)?$`)

func (s *settings) readEndpoint(r *conf.Reader) {
	key := s.key("endpoint")
	if s.endpoint = r.String(key, ""); s.endpoint == "" {
		return
	}
	s.endpoint = withScheme(s.endpoint, r.Bool(s.key("connection.ssl.enabled"), true))
	u, err := url.Parse(s.endpoint)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		r.Reject(key, "is not a host or a URL such as https://s3.example.com:9000")
		return
	}
	if match := regionInHost.FindStringSubmatch(u.Hostname()); match != nil && s.region == "" {
		s.region = match[1]
	}
	if u.Host == "s3.amazonaws.com" { // As in Hadoop, this stands for the endpoint of whichever region the bucket is in.
		s.endpoint = ""
	}
}

func withScheme(address string, secure bool) string {
	switch {
	case strings.Contains(address, "://"):
		return address
	case secure:
		return "https://" + address
	}
	return "http://" + address
}

func (s *settings) readProxy(r *conf.Reader) {
	host := r.String(s.key("proxy.host"), "")
	if host == "" {
		return
	}
	scheme, port := "http", 80
	if r.Bool(s.key("proxy.ssl.enabled"), false) {
		scheme = "https"
	}
	if r.Bool(s.key("connection.ssl.enabled"), true) {
		port = 443
	}
	port = r.IntIn(s.key("proxy.port"), port, 1, 65535)
	s.proxy = &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, strconv.Itoa(port))}
}

// readACL accepts Hadoop's spelling, such as BucketOwnerFullControl, and S3's own.
func (s *settings) readACL(r *conf.Reader) {
	key, bare := s.key("acl.default"), strings.NewReplacer("-", "", "_", "")
	name := r.String(key, "")
	for _, acl := range s.acl.Values() {
		if strings.EqualFold(bare.Replace(name), bare.Replace(string(acl))) {
			s.acl = acl
		}
	}
	if name != "" && s.acl == "" {
		r.Reject(key, "is not a canned ACL such as BucketOwnerFullControl")
	}
}
