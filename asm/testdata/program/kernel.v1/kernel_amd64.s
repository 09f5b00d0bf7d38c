#include "textflag.h"

// The main package has a static symbol of this name too.
DATA table<>+0(SB)/8, $0x0000000a00000001
DATA table<>+8(SB)/8, $0x000003e800000064
GLOBL table<>(SB), RODATA|NOPTR, $16

TEXT ·Sum(SB), NOSPLIT, $0-28
	MOVQ    four_base+0(FP), SI
	MOVOU   (SI), X0
	PMADDWL table<>(SB), X0
	PSHUFD  $0x4e, X0, X1
	PADDL   X1, X0
	PSHUFD  $0xb1, X0, X1
	PADDL   X1, X0
	MOVSS   X0, ret+24(FP)
	RET

TEXT ·weightsAddress(SB), NOSPLIT, $0-8
	MOVQ $table<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
