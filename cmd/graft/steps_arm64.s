#include "textflag.h"
#include "funcdata.h"

// func main()
//
// A step follows Go's internal ABI, and needs its funcval in R26.
TEXT ·main(SB), WRAPPER, $8-0
	NO_LOCAL_POINTERS

loop:
	CALL ·nextStep(SB)
	MOVD 8(RSP), R26
	CBZ  R26, done
	MOVD (R26), R0
	CALL (R0)
	B    loop

done:
	RET
