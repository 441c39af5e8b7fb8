package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

// labelKey is the user metadata that says which job wrote an object.
const labelKey = "bobbin-writer"

// An object's ID is its ETag, without the quotation marks that only some replies have.
type object struct {
	store.Info
	label string
}

func bare(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func quoted(version string) *string {
	if version == "" {
		return nil
	}
	return new(`"` + strings.Trim(version, `"`) + `"`)
}

// conditions returns If-Match and If-None-Match for a write that replaces a version.
func conditions(replaces string) (ifMatch, ifNoneMatch *string) {
	if replaces == "" {
		return nil, new("*")
	}
	return quoted(replaces), nil
}

func (c *client) info(etag *string, size int64, modified *time.Time) store.Info {
	return store.Info{ID: bare(etag), Size: size, ModTime: aws.ToTime(modified), BlockSize: c.blockSize, Immutable: true}
}

func (c *client) notS3() error {
	return fmt.Errorf("%s does not answer as S3 does; check %s", c.access.Endpoint, c.key("endpoint"))
}

func (c *client) head(ctx context.Context, key string) (object, error) {
	e := c.access.Encryption
	out, err := call(ctx, c, func(api *s3.Client) (*s3.HeadObjectOutput, error) {
		return api.HeadObject(ctx, &s3.HeadObjectInput{
			Bucket: &c.bucket, Key: &key,
			SSECustomerAlgorithm: e.CustomerAlgorithm, SSECustomerKey: e.CustomerKey, SSECustomerKeyMD5: e.CustomerKeyMD5,
		})
	})
	if err != nil {
		return object{}, err
	} else if out.ETag == nil {
		return object{}, c.notS3()
	}
	return object{c.info(out.ETag, aws.ToInt64(out.ContentLength), out.LastModified), out.Metadata[labelKey]}, nil
}

func (c *client) getInput(key, byteRange, version string) *s3.GetObjectInput {
	e := c.access.Encryption
	return &s3.GetObjectInput{
		Bucket: &c.bucket, Key: &key, Range: optional(byteRange), IfMatch: quoted(version),
		SSECustomerAlgorithm: e.CustomerAlgorithm, SSECustomerKey: e.CustomerKey, SSECustomerKeyMD5: e.CustomerKeyMD5,
	}
}

// get returns up to limit bytes of a range, or of the whole object if that is empty.
func (c *client) get(ctx context.Context, key, byteRange string, limit int64) (data []byte, out *s3.GetObjectOutput, err error) {
	out, err = call(ctx, c, func(api *s3.Client) (*s3.GetObjectOutput, error) {
		out, err := api.GetObject(ctx, c.getInput(key, byteRange, ""))
		if err != nil {
			return nil, err
		}
		defer out.Body.Close()
		if data, err = io.ReadAll(io.LimitReader(out.Body, limit)); err != nil {
			return nil, brokenBody{err}
		}
		return out, nil
	})
	return data, out, err
}

func base64MD5(r io.Reader) (*string, error) {
	sum := md5.New()
	_, err := io.Copy(sum, r)
	return new(base64.StdEncoding.EncodeToString(sum.Sum(nil))), err
}

// put returns the new version.
func (c *client) put(ctx context.Context, key, label string, body *io.SectionReader, replaces string) (string, error) {
	e := c.access.Encryption
	in := &s3.PutObjectInput{
		Bucket: &c.bucket, Key: &key, ContentLength: new(body.Size()), ACL: c.acl, StorageClass: c.storageClass,
		ServerSideEncryption: e.Algorithm, SSEKMSKeyId: e.KMSKey,
		SSECustomerAlgorithm: e.CustomerAlgorithm, SSECustomerKey: e.CustomerKey, SSECustomerKeyMD5: e.CustomerKeyMD5,
	}
	if in.IfMatch, in.IfNoneMatch = conditions(replaces); label != "" {
		in.Metadata = map[string]string{labelKey: label}
	} else { // It is a commit's working file, which must stay readable, and is too short-lived for a cheaper class.
		in.StorageClass = ""
	}
	var err error
	if in.ContentMD5, err = base64MD5(fromStart(body)); err != nil {
		return "", err
	}
	out, err := call(ctx, c, func(api *s3.Client) (*s3.PutObjectOutput, error) {
		ctx, done := awaitingReply(ctx)
		defer done()
		in.Body = fromStart(body)
		return api.PutObject(ctx, in)
	})
	if errors.Is(err, os.ErrNotExist) { // S3 says this of If-Match when there is no object.
		return "", store.ErrChanged
	} else if err != nil {
		return "", err
	}
	if body.Size() > 0 { // Some stores do not encrypt an empty object, and so do not say that they have.
		if err := e.confirm(out.ServerSideEncryption, out.SSECustomerAlgorithm); err != nil {
			return "", errors.Join(err, c.delete(ctx, key, bare(out.ETag)))
		}
	}
	return bare(out.ETag), nil
}

func fromStart(r *io.SectionReader) *io.SectionReader { return io.NewSectionReader(r, 0, r.Size()) }

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// delete removes one version of an object, or any if that is empty.
func (c *client) delete(ctx context.Context, key, version string) error {
	_, err := call(ctx, c, func(api *s3.Client) (*s3.DeleteObjectOutput, error) {
		return api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &c.bucket, Key: &key, IfMatch: quoted(version)})
	})
	if errors.Is(err, store.ErrChanged) || errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (c *client) listPage(ctx context.Context, in *s3.ListObjectsV2Input) (*s3.ListObjectsV2Output, error) {
	in.Bucket, in.EncodingType = &c.bucket, types.EncodingTypeUrl // XML cannot carry every key.
	page, err := call(ctx, c, func(api *s3.Client) (*s3.ListObjectsV2Output, error) { return api.ListObjectsV2(ctx, in) })
	if errors.Is(err, os.ErrNotExist) || err == nil && page.IsTruncated == nil {
		return nil, c.notS3()
	}
	return page, err
}

// hasAny reads on past an empty page, which S3 sends where many objects have been deleted.
func (c *client) hasAny(ctx context.Context, prefix string) (bool, error) {
	for in := (&s3.ListObjectsV2Input{Prefix: &prefix, MaxKeys: aws.Int32(1)}); ; {
		page, err := c.listPage(ctx, in)
		if err != nil || len(page.Contents) > 0 || !*page.IsTruncated || page.NextContinuationToken == nil {
			return err == nil && len(page.Contents) > 0, err
		}
		in.ContinuationToken = page.NextContinuationToken
	}
}

// list returns what starts with a prefix. Each Path is the rest of a key, and a directory's ends with a slash.
func (c *client) list(ctx context.Context, prefix, delimiter string) (found []store.Info, err error) {
	for in := (&s3.ListObjectsV2Input{Prefix: &prefix, Delimiter: optional(delimiter), MaxKeys: &c.pageSize}); ; {
		page, err := c.listPage(ctx, in)
		if err != nil {
			return nil, err
		}
		for _, dir := range page.CommonPrefixes {
			page.Contents = append(page.Contents, types.Object{Key: dir.Prefix})
		}
		for _, o := range page.Contents {
			key, info := aws.ToString(o.Key), c.info(o.ETag, aws.ToInt64(o.Size), o.LastModified)
			if page.EncodingType == types.EncodingTypeUrl {
				key, err = url.QueryUnescape(key)
			}
			name, inside := strings.CutPrefix(key, prefix)
			if err != nil || !inside {
				return nil, fmt.Errorf("the store has listed %q under %q", aws.ToString(o.Key), prefix)
			}
			info.Path, info.IsDir = name, strings.HasSuffix(key, "/")
			found = append(found, info)
		}
		if !*page.IsTruncated {
			return found, nil
		}
		if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(in.ContinuationToken) {
			return nil, errors.New("the store has cut a listing short, and has not said where it goes on")
		}
		in.ContinuationToken = page.NextContinuationToken
	}
}
