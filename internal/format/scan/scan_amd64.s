#include "textflag.h"

// Only SSE2 is used, which every amd64 processor has.

#define SPREAD(eight, reg) \
	MOVQ       $eight, AX \
	MOVQ       AX, reg    \
	PUNPCKLQDQ reg, reg

// GATHER adds the high bits of X0 to the mask in DX.
#define GATHER(offset) \
	PMOVMSKB X0, AX      \
	SHLQ     $offset, AX \
	ORQ      AX, DX

#define MATCHES(offset) \
	MOVOU   offset(SI), X0 \
	PCMPEQB X8, X0         \
	GATHER(offset)

// func byteMasks(masks *[32]uint64, text []byte, eightTimes uint64)
TEXT ·byteMasks(SB), NOSPLIT, $0-40
	MOVQ masks+0(FP), DI
	MOVQ text_base+8(FP), SI
	MOVQ text_len+16(FP), CX
	MOVQ eightTimes+32(FP), X8
	PUNPCKLQDQ X8, X8
	SHRQ $6, CX
	JZ   done

next:
	XORL DX, DX
	MATCHES(0)
	MATCHES(16)
	MATCHES(32)
	MATCHES(48)
	MOVQ DX, (DI)
	ADDQ $8, DI
	ADDQ $64, SI
	DECQ CX
	JNZ  next

done:
	RET

// Tab and CR differ in one bit, so one comparison finds both.
#define GAPS(offset) \
	MOVOU   offset(SI), X0 \
	MOVO    X0, X1         \
	MOVO    X0, X2         \
	MOVO    X0, X3         \
	POR     X12, X3        \
	PCMPEQB X8, X0         \
	PCMPEQB X9, X1         \
	PCMPEQB X10, X2        \
	PCMPEQB X11, X3        \
	POR     X1, X0         \
	POR     X3, X2         \
	POR     X2, X0         \
	GATHER(offset)

// func WordBytes(text []byte) uint64
TEXT ·WordBytes(SB), NOSPLIT, $0-32
	MOVQ  text_base+0(FP), SI
	MOVQ  text_len+8(FP), BX
	XORL  DX, DX
	TESTQ BX, BX
	JZ    done
	XORL  CX, CX
	MOVQ  $-1, R8
	CMPQ  BX, $64
	JAE   load

	// Reading around a short text is safe within its pages. Near a page's end, the read ends with the text.
	MOVQ $64, CX
	SUBQ BX, CX
	SHRQ CX, R8
	MOVQ SI, AX
	ANDQ $4095, AX
	XORL BX, BX
	CMPQ AX, $(4096-64)
	CMOVQLS BX, CX
	SUBQ CX, SI

load:
	SPREAD(0x2020202020202020, X8)
	SPREAD(0x0a0a0a0a0a0a0a0a, X9)
	SPREAD(0x0c0c0c0c0c0c0c0c, X10)
	SPREAD(0x0d0d0d0d0d0d0d0d, X11)
	SPREAD(0x0404040404040404, X12)
	GAPS(0)
	GAPS(16)
	GAPS(32)
	GAPS(48)
	NOTQ DX
	SHRQ CX, DX
	ANDQ R8, DX

done:
	MOVQ DX, ret+24(FP)
	RET
