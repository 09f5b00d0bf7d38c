#include "textflag.h"
#include "funcdata.h"
#include "go_asm.h"
#include "data.h"

TEXT ·nextTag(SB), NOSPLIT, $0-16
	MOVQ    r+0(FP), AX
	MOVQ    record_next(AX), AX
	MOVBQZX record_tag(AX), AX
	MOVQ    $const_offset, BX
	ADDQ    BX, AX
	MOVQ    AX, ret+8(FP)
	RET

#define COPY(move, from, to) \
	move from(FP), AX \
	move AX, to(FP)

TEXT ·mixed(SB), NOSPLIT, $0-61
	COPY(MOVQ, d_base+16, ret_base+32)
	COPY(MOVQ, d_len+24, ret_len+40)
	COPY(MOVL, c+8, ret1+48)
	COPY(MOVW, c_2+12, ret1_2+52)
	COPY(MOVL, b+4, ret2+56)
	COPY(MOVB, a+0, ret3+60)
	RET

TEXT ·clobber(SB), $8-8
	NO_LOCAL_POINTERS
	XORQ    R14, R14
	PCMPEQL X15, X15
	CALL    ·report(SB)
	XORQ    R14, R14
	PCMPEQL X15, X15
	MOVQ    0(SP), AX
	MOVQ    AX, ret+0(FP)
	RET

TEXT ·hold(SB), $8-32
	NO_LOCAL_POINTERS
	MOVQ q+8(FP), AX
	MOVQ AX, ret+16(FP)
	MOVQ $0, q+8(FP)
	GO_RESULTS_INITIALIZED
	CALL ·churn(SB)
	MOVQ p+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, ret1+24(FP)
	RET

TEXT ·holdInFrame(SB), $8-16
	FUNCDATA $FUNCDATA_LocalsPointerMaps, onePointer<>(SB)
	MOVQ p+0(FP), AX
	MOVQ AX, kept-8(SP)
	MOVQ $0, p+0(FP)
	CALL ·churn(SB)
	MOVQ kept-8(SP), AX
	MOVQ (AX), AX
	MOVQ AX, ret+8(FP)
	RET

TEXT ·move(SB), NOSPLIT, $0-24
	JMP runtime·memmove(SB)

TEXT ·double(SB), NOSPLIT, $0-16
	JMP ·twice(SB)

TEXT ·big(SB), $65536-16
	MOVQ n+0(FP), AX
	MOVQ AX, 0(SP)
	MOVQ 0(SP), AX
	MOVQ AX, ret+8(FP)
	RET

TEXT first<>(SB), NOSPLIT, $0
	MOVQ $100, AX
	RET

TEXT second<>(SB), NOSPLIT, $0
	MOVQ $200, AX
	RET

TEXT ·dispatch(SB), NOSPLIT, $8-16
	MOVQ i+0(FP), AX
	LEAQ table<>(SB), BX
	MOVQ (BX)(AX*8), BX
	CALL BX
	MOVQ AX, ret+8(FP)
	RET

TEXT ·load(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ (AX), AX
	MOVQ AX, ret+8(FP)
	RET

TEXT ·trace(SB), $8-0
	NO_LOCAL_POINTERS
	CALL ·callers(SB)
	RET

TEXT ·swap(SB), NOSPLIT, $0-8
	MOVQ ·current(SB), AX
	MOVQ AX, ret+0(FP)
	MOVQ $0, ·current(SB)
	ADDL $1, ·calls(SB)
	RET

// Nothing reaches this, so what it lacks does not matter.
TEXT ·unused(SB), NOSPLIT, $0
	JMP ·nowhere(SB)
