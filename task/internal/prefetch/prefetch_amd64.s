#include "textflag.h"

// func Span(p unsafe.Pointer, offset uintptr)
TEXT ·Span(SB), NOSPLIT, $0-16
	MOVQ       p+0(FP), AX
	MOVQ       offset+8(FP), BX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(BX*1)
	RET

// func Each(base unsafe.Pointer, offsets []uint32)
TEXT ·Each(SB), NOSPLIT, $0-32
	MOVQ  base+0(FP), AX
	MOVQ  offsets_base+8(FP), SI
	MOVQ  offsets_len+16(FP), CX
	TESTQ CX, CX
	JZ    done

next:
	MOVL       (SI), BX
	PREFETCHT0 (AX)(BX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNZ        next

done:
	RET
