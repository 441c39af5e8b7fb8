package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// A reply is what the store said of a failed request. Its status is zero if it said nothing.
type reply struct {
	status                int
	code, message, region string
}

func replyOf(err error) (r reply) {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil {
		r.status, r.region = response.HTTPStatusCode(), response.Response.Header.Get("x-amz-bucket-region")
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		r.code, r.message = api.ErrorCode(), api.ErrorMessage()
	}
	return r
}

var expectedRegion = regexp.MustCompile(`expecting '([\w-]+)'`)

// otherRegion returns the bucket's region, if the request failed because it was signed for another.
func (r reply) otherRegion(used string) string {
	if match := expectedRegion.FindStringSubmatch(r.message); match != nil {
		r.region = match[1]
	}
	if r.region == used || r.status != http.StatusBadRequest && r.status/100 != 3 {
		return ""
	}
	return r.region
}

var (
	errMissing  = store.Meaning(errors.New("no such file or directory"), os.ErrNotExist)
	errNoUpload = store.Meaning(errors.New("the upload has been aborted"), os.ErrNotExist)
	errNoBytes  = errors.New("the object has no bytes there")
)

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// explain turns an error into one line that names the setting to change.
func (c *client) explain(err error, r reply) error {
	if _, fromSDK := errors.AsType[*smithy.OperationError](err); !fromSDK {
		return err
	}
	k, used := c.access.Keys, c.api.Load().Options().Region
	at, endpoint := cmp.Or(c.access.Endpoint, "AWS"), c.key("endpoint")
	if region := r.otherRegion(used); region != "" {
		return fmt.Errorf("the bucket is in the region %s, not %s; change %s", region, used, c.key("endpoint.region"))
	}
	switch r.code {
	case "NoSuchKey", "NotFound":
		return errMissing
	case "NoSuchUpload":
		return errNoUpload
	case "InvalidPart", "InvalidPartOrder", "EntityTooSmall", "EntityTooLarge":
		return fmt.Errorf("%w (%s)", store.ErrBadParts, oneLine(r.code+" "+r.message))
	case "KeyTooLongError":
		return errors.New("S3 allows a path 1,024 bytes; shorten the directory's name or the partition's value")
	case "PreconditionFailed":
		return store.ErrChanged
	case "InvalidRange":
		return errNoBytes
	case "NoSuchBucket":
		return fmt.Errorf("there is no bucket %s at %s; check the path and %s", c.bucket, at, endpoint)
	case "InvalidAccessKeyId":
		return fmt.Errorf("%s does not know the access key; check %s and %s", at, k.AccessFrom, endpoint)
	case "SignatureDoesNotMatch":
		return fmt.Errorf("the secret key does not go with the access key; check %s", k.SecretFrom)
	case "ExpiredToken", "InvalidToken", "TokenRefreshRequired":
		return fmt.Errorf("the session token has expired or is wrong; renew %s", k.TokenFrom)
	case "AuthorizationHeaderMalformed", "PermanentRedirect", "IllegalLocationConstraintException":
		return fmt.Errorf("%s does not serve the bucket in the region %s; check %s and %s",
			at, used, c.key("endpoint.region"), endpoint)
	case "RequestTimeTooSkewed":
		return errors.New("this machine's clock is too far from the store's; set it right")
	case "InvalidObjectState":
		return errors.New("the object is archived; restore it first")
	}
	said := oneLine(fmt.Sprintf("%d %s %s", r.status, r.code, r.message))
	switch {
	case r.status == http.StatusForbidden:
		from := cmp.Or(k.AccessFrom, c.key("aws.credentials.provider"))
		return store.Meaning(fmt.Errorf("access is denied (%s); check %s and the bucket's policy", said, from), os.ErrPermission)
	case r.status == 0 || r.status/100 == 2:
		return c.unreachable(err, at)
	case r.code == "SlowDown" || r.status == http.StatusServiceUnavailable:
		return fmt.Errorf("%s is overloaded (%s); run fewer tasks at once, or raise %s", at, said, c.key("retry.throttle.limit"))
	}
	return fmt.Errorf("%s answered %s; check %s", at, said, cmp.Or(c.access.Encryption.Setting, endpoint))
}

func (c *client) unreachable(err error, at string) error {
	advice := c.key("endpoint")
	if _, unknownName := errors.AsType[*net.DNSError](err); unknownName && !c.pathStyle {
		advice += " and " + c.key("path.style.access")
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return fmt.Errorf("%s does not answer as S3 does (%s); check %s", at, oneLine(err.Error()), advice)
}
