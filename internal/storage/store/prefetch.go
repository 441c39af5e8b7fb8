package store

// A Range is a part of a file.
type Range struct{ Offset, Length int64 }

// End is the offset just after the range.
func (r Range) End() int64 { return r.Offset + r.Length }

// A Forecast tells a reader what will be read. A wrong one costs time, and never changes what a read returns.
type Forecast struct {
	// Ranges will be read whole and most likely in this order, before what is left of earlier forecasts.
	// Unless it is nil, it also says that the file is not being read from front to back.
	Ranges []Range
	// Stop, unless it is zero, is the offset soon after which reading from front to back will end.
	Stop int64
}

// Prefetch passes a forecast to a reader whose requests are slow enough for it to have such a method.
// A reader that wraps another has the method too, and passes the forecast on.
func Prefetch(reader any, f Forecast) {
	if r, ok := reader.(interface{ Prefetch(Forecast) }); ok {
		r.Prefetch(f)
	}
}
