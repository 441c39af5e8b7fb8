package credstore

// These tags of Java's serialisation are all that a sealed secret has.
const (
	streamStart  = 0xaced0005
	tagNull      = 0x70
	tagReference = 0x71
	tagClass     = 0x72
	tagObject    = 0x73
	tagString    = 0x74
	tagArray     = 0x75
	tagEndBlock  = 0x78

	firstHandle = 0x7e0000
	maxDepth    = 16
)

// An object is the values of a Java object's fields, by their names.
type object map[string]any

type class struct {
	name   string
	fields []string
	parent *class
}

// A decoder reads big-endian data. Once it has failed, all that it returns is empty.
type decoder struct {
	rest    []byte
	failed  bool
	handles []any // A reference is an index into these.
}

func (d *decoder) take(n int) (taken []byte) {
	if d.failed = d.failed || n > len(d.rest); !d.failed {
		taken, d.rest = d.rest[:n], d.rest[n:]
	}
	return taken
}

func (d *decoder) number(size int) (n int) {
	for _, b := range d.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (d *decoder) text() string { return string(d.take(d.number(2))) }

func (d *decoder) require(ok bool) { d.failed = d.failed || !ok }

// stream reads a stream of one object, whose fields may be strings and arrays of bytes.
func (d *decoder) stream() object {
	d.handles = nil
	d.require(d.number(4) == streamStart)
	o, ok := d.value(0).(object)
	d.require(ok)
	return o
}

func (d *decoder) remember(v any) any {
	d.handles = append(d.handles, v)
	return v
}

func (d *decoder) value(depth int) any {
	d.require(depth < maxDepth)
	switch d.number(1) {
	case tagNull:
		return nil
	case tagString:
		return d.remember(d.text())
	case tagClass:
		return d.class(depth)
	case tagReference:
		if i := d.number(4) - firstHandle; i >= 0 && i < len(d.handles) {
			return d.handles[i]
		}
	case tagArray:
		if c, ok := d.value(depth + 1).(*class); ok && c.name == "[B" {
			return d.remember(d.take(d.number(4)))
		}
	case tagObject:
		if c, ok := d.value(depth + 1).(*class); ok && depth == 0 {
			o := object{}
			d.remember(o)
			d.fields(o, c, 1)
			return o
		}
	}
	d.failed = true
	return nil
}

func (d *decoder) class(depth int) *class {
	const plainlySerializable = 2
	c := &class{name: d.text()}
	d.remember(c)
	d.take(8) // This is the class's serial version.
	d.require(d.number(1) == plainlySerializable)
	for count := d.number(2); count > 0 && !d.failed; count-- {
		kind := d.number(1)
		d.require(kind == 'L' || kind == '[')
		c.fields = append(c.fields, d.text())
		d.value(depth + 1) // This is the name of the field's type.
	}
	d.require(d.number(1) == tagEndBlock)
	c.parent, _ = d.value(depth + 1).(*class)
	return c
}

// fields reads the values of a class's fields, which follow those of its parent.
func (d *decoder) fields(o object, c *class, depth int) {
	if d.require(depth < maxDepth); c == nil || d.failed {
		return
	}
	d.fields(o, c.parent, depth+1)
	for _, name := range c.fields {
		o[name] = d.value(depth)
	}
}
