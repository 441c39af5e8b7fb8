// Package s3 lets a program read and write paths that start with s3a:// or s3://. It is imported for that effect alone:
//
//	import _ "github.com/bobbin-mr/bobbin/s3"
//
// It follows the fs.s3a settings of the site, and finds keys where Hadoop and AWS's own tools do.
// A program that does not import it is not linked with AWS's SDK. docs/s3.md has the rest.
package s3

import (
	"github.com/bobbin-mr/bobbin/internal/storage/fs"
	"github.com/bobbin-mr/bobbin/internal/storage/s3"
)

func init() {
	fs.Register("s3a", s3.New)
	fs.Register("s3", s3.New)
}
