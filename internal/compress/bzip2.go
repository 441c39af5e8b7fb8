package compress

import (
	"bufio"
	"io"

	"github.com/dsnet/compress/bzip2"
)

type bzip2Decoder struct {
	z       bzip2.Reader
	src     *bufio.Reader
	started bool
}

func newBzip2Decoder() decoder { return &bzip2Decoder{src: bufio.NewReaderSize(nil, 64<<10)} }

func (d *bzip2Decoder) reset(r io.Reader) {
	d.src.Reset(r)
	d.started = false
}

func (d *bzip2Decoder) Read(p []byte) (int, error) {
	if !d.started {
		if _, err := d.src.Peek(1); err != nil {
			return 0, err
		}
		if err := d.z.Reset(d.src); err != nil {
			return 0, err
		}
		d.started = true
	}
	return d.z.Read(p)
}

type bzip2Encoder struct{ *bzip2.Writer }

func newBzip2Encoder(level int) encoder {
	return bzip2Encoder{must(bzip2.NewWriter(nil, &bzip2.WriterConfig{Level: min(max(level, 1), 9)}))}
}

// Reset drops an error that is always nil.
func (e bzip2Encoder) Reset(w io.Writer) { _ = e.Writer.Reset(w) }
