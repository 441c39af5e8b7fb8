//go:build amd64 || arm64

// Package prefetch starts to load memory into the cache without waiting for it, which Go has no way to say.
package prefetch

import "unsafe"

// Span asks for the cache lines of p and of p+offset. Neither need be a valid address.
//
//go:noescape
func Span(p unsafe.Pointer, offset uintptr)

// Each asks for the cache line at each offset from base.
//
//go:noescape
func Each(base unsafe.Pointer, offsets []uint32)
