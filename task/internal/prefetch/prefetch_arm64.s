#include "textflag.h"

// func Span(p unsafe.Pointer, offset uintptr)
TEXT ·Span(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R0
	MOVD offset+8(FP), R1
	ADD  R0, R1
	PRFM (R0), PLDL1KEEP
	PRFM (R1), PLDL1KEEP
	RET

// func Each(base unsafe.Pointer, offsets []uint32)
TEXT ·Each(SB), NOSPLIT, $0-32
	MOVD base+0(FP), R0
	MOVD offsets_base+8(FP), R1
	MOVD offsets_len+16(FP), R2
	CBZ  R2, done

next:
	MOVWU.P 4(R1), R3
	ADD     R0, R3
	PRFM    (R3), PLDL1KEEP
	SUB     $1, R2
	CBNZ    R2, next

done:
	RET
