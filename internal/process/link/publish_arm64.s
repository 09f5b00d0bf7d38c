//go:build linux || darwin

#include "textflag.h"

#define ISH $11 // the inner shareable domain: every core that can run this process
#define SY $15

// func syncCaches(text []byte, dataLine, instructionLine int)
TEXT ·syncCaches(SB), NOSPLIT|NOFRAME, $0-40
	MOVD text_base+0(FP), R0
	MOVD text_len+8(FP), R1
	MOVD dataLine+24(FP), R2
	MOVD instructionLine+32(FP), R3
	ADD  R0, R1
	CBZ  R2, cleaned
	MOVD R0, R4

clean:
	DC  CVAU, R4
	ADD R2, R4
	CMP R1, R4
	BLO clean

cleaned:
	DSB ISH
	CBZ R3, done

invalidate:
	WORD $0xd50b7520 // IC IVAU, R0, which the assembler lacks
	ADD  R3, R0
	CMP  R1, R0
	BLO  invalidate
	DSB  ISH

done:
	ISB SY
	RET

// func cacheType() uint64
TEXT ·cacheType(SB), NOSPLIT|NOFRAME, $0-8
	MRS  CTR_EL0, R0
	MOVD R0, ret+0(FP)
	RET
