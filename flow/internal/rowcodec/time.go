package rowcodec

import (
	"time"
	"unsafe"
)

// The forms of a row's time zone.
const (
	utc = iota
	fixedZone
	ruledZone // Its offset changes over the years.
)

type zone struct {
	form, offset int64
	name         string
}

// appendTime keeps a row's zone, since otherwise its Hour would depend on whether it had crossed a shuffle.
func (c *Codec) appendTime(dst []byte, p unsafe.Pointer) []byte {
	t := (*time.Time)(p)
	dst = AppendInt(AppendInt(dst, t.Unix()), int64(t.Nanosecond()))
	if c.use != Row {
		return dst
	}
	if t.Location() == time.UTC {
		return append(dst, utc+smallBias)
	}
	name, offset := t.Zone()
	form := int64(fixedZone)
	if start, end := t.ZoneBounds(); !start.IsZero() || !end.IsZero() {
		form, name = ruledZone, t.Location().String()
	}
	return c.appendString(AppendInt(AppendInt(dst, form), int64(offset)), name)
}

func (c *Codec) decodeTime(data []byte, p unsafe.Pointer) []byte {
	seconds, data := CutInt(data)
	nanos, data := CutInt(data)
	t := time.Unix(seconds, nanos).UTC()
	var z zone
	if c.use == Row {
		z.form, data = CutInt(data)
	}
	if z.form != utc {
		var name []byte
		z.offset, data = CutInt(data)
		name, data = c.cutString(data)
		z.name = string(name)
		t = t.In(c.location(z))
		// This node may have other rules for the zone than the one that wrote the time.
		if _, offset := t.Zone(); int64(offset) != z.offset {
			z.form = fixedZone
			t = t.In(c.location(z))
		}
	}
	*(*time.Time)(p) = t
	return data
}

func (c *Codec) location(z zone) *time.Location {
	const mostZones = 4096
	if known := c.zones[z]; known != nil {
		return known
	}
	location := time.FixedZone(z.name, int(z.offset))
	if z.form == ruledZone {
		if loaded, err := time.LoadLocation(z.name); err == nil {
			location = loaded
		}
	}
	if c.zones == nil || len(c.zones) == mostZones {
		c.zones = map[zone]*time.Location{}
	}
	c.zones[z] = location
	return location
}
