#include "textflag.h"

TEXT copyG<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ R14, AX
	RET

// The variable readG points to a funcval, which points to that code.
DATA  funcval<>(SB)/8, $copyG<>(SB)
GLOBL funcval<>(SB), RODATA, $8
DATA  ·readG(SB)/8, $funcval<>(SB)
GLOBL ·readG(SB), NOPTR, $8

// func callerFrame() Depth
TEXT ·callerFrame(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ (TLS), AX
	MOVQ 8(AX), AX // g.stack.hi
	SUBQ BP, AX
	MOVQ AX, ret+0(FP)
	RET

// func ThreadLocalOffset() uintptr
TEXT ·ThreadLocalOffset(SB), NOSPLIT|NOFRAME, $0-8
#ifdef GOOS_windows
	MOVQ runtime·tls_g(SB), AX
#else
	// The toolchain rewrites this pair to suit the build mode. Either way the
	// result is the offset, because LEAQ takes no notice of the segment.
	MOVQ TLS, AX
	LEAQ 0(AX)(TLS*1), AX
#endif
	MOVQ AX, ret+0(FP)
	RET
