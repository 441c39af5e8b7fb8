package bobbin

// The codecs of Hadoop's Writables, with Java's bytes, order and hash. A decoded []byte is borrowed: it is
// valid until the next record is read.
var (
	Text   Codec[[]byte] = textCodec   // carries any bytes, UTF-8 or not
	String Codec[string] = stringCodec // Text that is safe to keep, for an allocation per record read
	Bytes  Codec[[]byte] = bytesCodec  // BytesWritable, which prints in hexadecimal

	Byte  Codec[int8]  = byteCodec
	Short Codec[int16] = shortCodec
	Int   Codec[int32] = intCodec
	Long  Codec[int64] = longCodec
	VInt  Codec[int32] = vintCodec
	VLong Codec[int64] = vlongCodec

	Float  Codec[float32] = singleCodec // as keys, -0 sorts before 0, and NaN last
	Double Codec[float64] = doubleCodec // likewise

	Bool Codec[bool]     = boolCodec
	Null Codec[struct{}] = nullCodec // has no bytes; TextOutput leaves it out, with the separator
)
