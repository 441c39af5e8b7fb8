//go:build !amd64 && !arm64

package prefetch

import "unsafe"

// Span does nothing on this processor.
func Span(unsafe.Pointer, uintptr) {}

// Each does nothing on this processor.
func Each(unsafe.Pointer, []uint32) {}
