package s3

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A client sends the requests for one bucket.
type client struct {
	settings
	access    access
	transport *http.Transport
	api       atomic.Pointer[s3.Client] // It is replaced if the bucket turns out to be in another region.
	answered  atomic.Bool               // The endpoint has replied at least once.
	parts     chan struct{}             // It holds a token for each full part that is being sent.
}

// activeParts is how many full parts a process sends at once to one bucket.
const activeParts = 4

// connect makes the client when it is first needed, since that may read files and ask other servers.
func (s *Store) connect(ctx context.Context) (*client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		return s.client, nil
	}
	c := &client{parts: make(chan struct{}, activeParts)}
	var err error
	if c.settings, err = readSettings(s.conf, s.bucket); err != nil {
		return nil, err
	}
	if c.access, err = s.findAccess(ctx, c.names); err != nil {
		return nil, err
	}
	sdk, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("reading AWS's own variables and files: %w", err)
	}
	sdk.Region = cmp.Or(c.region, c.access.Region, sdk.Region, "us-east-1")
	c.transport = c.newTransport(sdk)
	sdk.HTTPClient = &http.Client{
		Transport: c.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if sdk.Credentials, err = c.provider(ctx, sdk); err != nil {
		return nil, err
	}
	c.api.Store(s3.NewFromConfig(sdk, c.configure))
	s.client = c
	return c, nil
}

func (c *client) configure(o *s3.Options) {
	c.access.Endpoint = cmp.Or(c.endpoint, c.access.Endpoint, aws.ToString(o.BaseEndpoint))
	o.BaseEndpoint, o.UsePathStyle = optional(c.access.Endpoint), c.pathStyle
	o.Retryer = aws.NopRetryer{} // Only bobbin's own retries can resume a body, and follow Hadoop's settings.
	// Many stores lack the newer checksums. Content-MD5 goes with every write instead.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	if c.fips {
		o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
	}
	if c.requesterPays {
		o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("x-amz-request-payer", "requester"))
	}
}

// newTransport starts from the SDK's, which has the certificates that AWS_CA_BUNDLE names.
func (c *client) newTransport(sdk aws.Config) *http.Transport {
	base, ok := sdk.HTTPClient.(*awshttp.BuildableClient)
	if !ok {
		base = awshttp.NewBuildableClient()
	}
	t, dialer := base.GetTransport(), net.Dialer{Timeout: c.connectTimeout}
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.DisableCompression = 256, 256, true
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil || c.idleTimeout <= 0 {
			return conn, err
		}
		return impatientConn{conn, c.idleTimeout}, nil
	}
	if c.proxy != nil {
		if c.access.ProxyUser != "" {
			c.proxy.User = url.UserPassword(c.access.ProxyUser, c.access.ProxyPassword)
		}
		t.Proxy = http.ProxyURL(c.proxy)
	}
	return t
}

// An impatientConn fails once no byte has passed either way for its timeout.
type impatientConn struct {
	net.Conn
	timeout time.Duration
}

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // If the connection is closed, the read says so.
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}
