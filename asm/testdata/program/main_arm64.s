#include "textflag.h"
#include "funcdata.h"
#include "go_asm.h"
#include "data.h"

TEXT ·nextTag(SB), NOSPLIT, $0-16
	MOVD  r+0(FP), R0
	MOVD  record_next(R0), R0
	MOVBU record_tag(R0), R0
	ADD   $const_offset, R0
	MOVD  R0, ret+8(FP)
	RET

#define COPY(move, from, to) \
	move from(FP), R0 \
	move R0, to(FP)

TEXT ·mixed(SB), NOSPLIT, $0-61
	COPY(MOVD, d_base+16, ret_base+32)
	COPY(MOVD, d_len+24, ret_len+40)
	COPY(MOVW, c+8, ret1+48)
	COPY(MOVH, c_2+12, ret1_2+52)
	COPY(MOVW, b+4, ret2+56)
	COPY(MOVB, a+0, ret3+60)
	RET

// No register but g is fixed here, and assembly must keep that one.
TEXT ·clobber(SB), $8-8
	NO_LOCAL_POINTERS
	CALL ·report(SB)
	MOVD 8(RSP), R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·hold(SB), $8-32
	NO_LOCAL_POINTERS
	MOVD q+8(FP), R0
	MOVD R0, ret+16(FP)
	MOVD ZR, q+8(FP)
	GO_RESULTS_INITIALIZED
	CALL ·churn(SB)
	MOVD p+0(FP), R0
	MOVD (R0), R0
	MOVD R0, ret1+24(FP)
	RET

TEXT ·holdInFrame(SB), $16-16
	FUNCDATA $FUNCDATA_LocalsPointerMaps, onePointer<>(SB)
	MOVD p+0(FP), R0
	MOVD R0, kept-8(SP)
	MOVD ZR, p+0(FP)
	CALL ·churn(SB)
	MOVD kept-8(SP), R0
	MOVD (R0), R0
	MOVD R0, ret+8(FP)
	RET

TEXT ·move(SB), NOSPLIT, $0-24
	B runtime·memmove(SB)

// This checks its own stack, and names morestack as generated code does.
TEXT ·double(SB), NOSPLIT|NOFRAME, $0-16
again:
	MOVD 16(g), R16
	CMP  R16, RSP
	BLS  grow
	JMP  ·twice(SB)

grow:
	MOVD LR, R3
	CALL runtime·morestack_noctxt<>(SB)
	JMP  again

TEXT ·big(SB), $65536-16
	MOVD n+0(FP), R0
	MOVD R0, 8(RSP)
	MOVD 8(RSP), R0
	MOVD R0, ret+8(FP)
	RET

TEXT first<>(SB), NOSPLIT, $0
	MOVD $100, R0
	RET

TEXT second<>(SB), NOSPLIT, $0
	MOVD $200, R0
	RET

TEXT ·dispatch(SB), NOSPLIT, $8-16
	MOVD i+0(FP), R0
	MOVD $table<>(SB), R1
	MOVD (R1)(R0<<3), R1
	CALL (R1)
	MOVD R0, ret+8(FP)
	RET

TEXT ·load(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R0
	MOVD (R0), R0
	MOVD R0, ret+8(FP)
	RET

TEXT ·trace(SB), $8-0
	NO_LOCAL_POINTERS
	CALL ·callers(SB)
	RET

TEXT ·swap(SB), NOSPLIT, $0-8
	MOVD ·current(SB), R0
	MOVD R0, ret+0(FP)
	MOVD ZR, ·current(SB)
	MOVW ·calls(SB), R1
	ADD  $1, R1
	MOVW R1, ·calls(SB)
	RET

// Nothing reaches this, so what it lacks does not matter.
TEXT ·unused(SB), NOSPLIT, $0
	JMP ·nowhere(SB)
