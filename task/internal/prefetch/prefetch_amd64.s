#include "textflag.h"

// func Span(p unsafe.Pointer, offset uintptr)
TEXT ·Span(SB), NOSPLIT, $0-16
	MOVQ       p+0(FP), AX
	MOVQ       offset+8(FP), BX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(BX*1)
	RET
