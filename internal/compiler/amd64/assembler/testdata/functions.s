// TestFunctions compares each of these with what go tool asm makes of it.

#include "textflag.h"

TEXT ·leaf(SB), 0, $0-16
	MOVQ x+0(FP), AX
	MOVQ AX, ret+8(FP)
	RET

TEXT ·smallLeaf(SB), 0, $112-8
	MOVQ $x+0(FP), AX
	MOVQ AX, t-8(SP)
	MOVL $t-16(SP), AX
	MOVQ t-112(SP)(CX*8), AX
	MOVQ AX, 8(SP)
	RET

// The stack check takes three forms.
TEXT ·frame120(SB), 0, $120-0
	RET

TEXT ·frame128(SB), 0, $128-0
	RET

TEXT ·frame4088(SB), 0, $4088-0
	RET

TEXT ·frame4096(SB), 0, $4096-0
	JEQ 2(PC)
	RET
	RET ·leaf(SB)

TEXT ·caller(SB), 0, $0-0
	CALL ·leaf(SB)
	CALL AX
	CALL *8(DX)
	CALL *·pointer(SB)
	RET

TEXT ·closure(SB), NEEDCTXT|WRAPPER, $8-0
	CALL ·leaf+16(SB)
	RET

TEXT ·noSplit(SB), NOSPLIT, $256-0
	CALL ·leaf(SB)
	RET

TEXT ·noFrame(SB), NOFRAME, $16-8
	MOVQ x+0(FP), AX
	MOVQ AX, t-8(SP)
	CALL ·leaf(SB)
	RET

TEXT ·negativeFrame(SB), NOSPLIT, $-8
	JMP ·leaf(SB)

TEXT ·pushes(SB), NOSPLIT, $8-8
	PUSHQ x+0(FP)
	PUSHFQ
	PUSHW $1
	MOVQ  x+0(FP), AX
	ADJSP $128
	MOVQ  t-8(SP), AX
	ADJSP $-128
	POPW  AX
	POPFQ
	POPQ  x+0(FP)
	CMPQ  AX, SP
	NOP   SP
	RET

TEXT ·alignsSP(SB), NOSPLIT, $0
	ANDQ $~31, SP
	RET

TEXT ·incrementsSP(SB), NOSPLIT, $0
	INCQ SP
	RET

TEXT ·symbols(SB), NOSPLIT, $0
	MOVQ       $·table+8(SB), R9
	LEAQ       private<>(SB), AX
	CMPB       ·table+4(SB), $1
	MOVL       $7, ·table(SB)
	VPTERNLOGD $0x96, ·table+64(SB), Z1, Z2
	RET

TEXT ·threadLocal(SB), NOSPLIT, $0
	MOVQ (TLS), g
	MOVQ TLS, CX
	MOVQ 8(CX)(TLS*1), AX
	MOVQ 0x30(GS), AX
	MOVQ (AX)(FS), AX
	RET

TEXT ·oddities(SB), NOSPLIT, $0
	MOVSD $0.0, X1
	MOVQ  $-1, AX
	MOVD  AX, X0
	SHLQ  $3, DX:AX
	CMPPS X1, X2, 4
	LEAL  0xefcdab89(AX)(BX*1), AX
	ANDB  $~0x80, (AX)
	IMULQ $10, R9
	MOVL  AX, 0
	LOCK; XADDL AX, (BX)
	REP; STOSQ
	BYTE  $0x0f; WORD $-1; LONG $0xdeadbeef; QUAD $0x0123456789abcdef
	RET

#define BYTES8 QUAD $0
#define BYTES40 BYTES8; BYTES8; BYTES8; BYTES8; BYTES8
#define BYTES120 BYTES40; BYTES40; BYTES40

// Each pair of jumps lies on the two sides of the reach of a short one.
TEXT ·jumps(SB), NOSPLIT, $0
	JNE near
	BYTES120; LONG $0; WORD $0; BYTE $0
near:
	JNE far
	BYTES120; QUAD $0
far:
	BYTES120; LONG $0; WORD $0
	JMP far
back:
	BYTES120; LONG $0; WORD $0; BYTE $0
	JMP back

	// The second jump grows, and so pushes the target of the first out of reach.
	JEQ pushed
	JEQ end
	BYTES120; LONG $0
pushed:
	BYTES40
	PCALIGN $64
loop:
	JCXZL 2(PC)
	LOOP  loop
	JHI   $1, -2(PC)
	XBEGIN end
	PCALIGNMAX $32, $2
end:
	RET

TEXT ·jumpsToJumps(SB), NOSPLIT, $0
	JEQ first
	JMP first
	CLC
first:
	JMP second
	CLC
second:
	JMP end
forever:
	JMP forever
end:
	RET
