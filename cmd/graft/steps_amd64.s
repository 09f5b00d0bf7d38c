#include "textflag.h"
#include "funcdata.h"

// func main()
//
// A step follows Go's internal ABI. It needs its funcval in DX, and the fixed
// registers as nextStep, which is Go code, has just left them.
TEXT ·main(SB), WRAPPER, $8-0
	NO_LOCAL_POINTERS

loop:
	CALL  ·nextStep(SB)
	MOVQ  0(SP), DX
	TESTQ DX, DX
	JZ    done
	MOVQ  (DX), AX
	CALL  AX
	JMP   loop

done:
	RET
