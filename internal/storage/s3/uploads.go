package s3

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bobbin-mr/bobbin/internal/storage/store"
)

func (c *client) startUpload(ctx context.Context, key, label string) (id string, err error) {
	e := c.access.Encryption
	out, err := call(ctx, c, func(api *s3.Client) (*s3.CreateMultipartUploadOutput, error) {
		ctx, done := awaitingReply(ctx)
		defer done()
		return api.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
			Bucket: &c.bucket, Key: &key, Metadata: map[string]string{labelKey: label}, ACL: c.acl, StorageClass: c.storageClass,
			ServerSideEncryption: e.Algorithm, SSEKMSKeyId: e.KMSKey,
			SSECustomerAlgorithm: e.CustomerAlgorithm, SSECustomerKey: e.CustomerKey, SSECustomerKeyMD5: e.CustomerKeyMD5,
		})
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.UploadId), nil
}

func (c *client) uploadPart(ctx context.Context, key, id string, number int, body *io.SectionReader) (etag string, err error) {
	sum, err := base64MD5(fromStart(body))
	if err != nil {
		return "", err
	}
	e := c.access.Encryption
	out, err := call(ctx, c, func(api *s3.Client) (*s3.UploadPartOutput, error) {
		return api.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &c.bucket, Key: &key, UploadId: &id, PartNumber: new(int32(number)),
			Body: fromStart(body), ContentLength: new(body.Size()), ContentMD5: sum,
			SSECustomerAlgorithm: e.CustomerAlgorithm, SSECustomerKey: e.CustomerKey, SSECustomerKeyMD5: e.CustomerKeyMD5,
		})
	})
	if err != nil {
		return "", err
	}
	return bare(out.ETag), nil
}

// complete takes the parts' ETags from u.Parts, which has them in order with spaces between.
func (c *client) complete(ctx context.Context, key string, u store.Upload, replaces string) error {
	e, parts := c.access.Encryption, &types.CompletedMultipartUpload{}
	for i, etag := range strings.Fields(u.Parts) {
		parts.Parts = append(parts.Parts, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: quoted(etag)})
	}
	in := &s3.CompleteMultipartUploadInput{
		Bucket: &c.bucket, Key: &key, UploadId: &u.ID, MultipartUpload: parts,
		SSECustomerAlgorithm: e.CustomerAlgorithm, SSECustomerKey: e.CustomerKey, SSECustomerKeyMD5: e.CustomerKeyMD5,
	}
	in.IfMatch, in.IfNoneMatch = conditions(replaces)
	_, err := call(ctx, c, func(api *s3.Client) (*s3.CompleteMultipartUploadOutput, error) {
		out, err := api.CompleteMultipartUpload(ctx, in)
		if err == nil && out.ETag == nil { // The status 200 comes before the work is done, so only the body can tell.
			err = brokenBody{errors.New("the store has not said how the upload ended")}
		}
		return out, err
	})
	if errors.Is(err, errMissing) { // S3 says this of If-Match when there is no object.
		return store.ErrChanged
	}
	return err
}

func (c *client) abort(ctx context.Context, key, id string) error {
	_, err := call(ctx, c, func(api *s3.Client) (*s3.AbortMultipartUploadOutput, error) {
		return api.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &c.bucket, Key: &key, UploadId: &id})
	})
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// isOpen asks for a part, since some stores list no parts for an upload that has gone, in place of an error.
func (c *client) isOpen(ctx context.Context, key, id string) (bool, error) {
	e := c.access.Encryption
	out, err := call(ctx, c, func(api *s3.Client) (*s3.ListPartsOutput, error) {
		return api.ListParts(ctx, &s3.ListPartsInput{
			Bucket: &c.bucket, Key: &key, UploadId: &id, MaxParts: aws.Int32(1),
			SSECustomerAlgorithm: e.CustomerAlgorithm, SSECustomerKey: e.CustomerKey, SSECustomerKeyMD5: e.CustomerKeyMD5,
		})
	})
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return err == nil && len(out.Parts) > 0, err
}

// uploads asks for keys as they are, since some stores say that they have encoded them here and have not.
func (c *client) uploads(ctx context.Context, prefix string) (map[string]string, error) {
	names := map[string]string{}
	for in := (&s3.ListMultipartUploadsInput{Bucket: &c.bucket, Prefix: &prefix, MaxUploads: &c.pageSize}); ; {
		page, err := call(ctx, c, func(api *s3.Client) (*s3.ListMultipartUploadsOutput, error) {
			return api.ListMultipartUploads(ctx, in)
		})
		if err != nil {
			return nil, err
		}
		for _, u := range page.Uploads {
			if name, inside := strings.CutPrefix(aws.ToString(u.Key), prefix); inside {
				names[aws.ToString(u.UploadId)] = name
			}
		}
		if !aws.ToBool(page.IsTruncated) || aws.ToString(page.NextUploadIdMarker) == aws.ToString(in.UploadIdMarker) {
			return names, nil
		}
		in.KeyMarker, in.UploadIdMarker = page.NextKeyMarker, page.NextUploadIdMarker
	}
}
