#include "textflag.h"

// The main package has a static symbol of this name too.
DATA table<>+0(SB)/8, $0x0000000a00000001
DATA table<>+8(SB)/8, $0x000003e800000064
GLOBL table<>(SB), RODATA|NOPTR, $16

TEXT ·Sum(SB), NOSPLIT, $0-28
	MOVD  four_base+0(FP), R0
	MOVD  $table<>(SB), R1
	VLD1  (R0), [V0.S4]
	VLD1  (R1), [V1.S4]
	WORD  $0x4ea19c00 // MUL V0.4S, V0.4S, V1.4S
	VADDV V0.S4, V0
	FMOVS F0, ret+24(FP)
	RET

TEXT ·weightsAddress(SB), NOSPLIT, $0-8
	MOVD $table<>(SB), R0
	MOVD R0, ret+0(FP)
	RET
