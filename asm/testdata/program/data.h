// One stack map, of one word, which is a pointer.
DATA onePointer<>+0(SB)/4, $1
DATA onePointer<>+4(SB)/4, $1
DATA onePointer<>+8(SB)/1, $1
GLOBL onePointer<>(SB), RODATA|NOPTR, $9

DATA ·squares+8(SB)/8, $1
DATA ·squares+16(SB)/8, $4
DATA ·squares+24(SB)/8, $9
GLOBL ·squares(SB), NOPTR, $32

DATA table<>+0(SB)/8, $first<>(SB)
DATA table<>+8(SB)/8, $second<>(SB)
GLOBL table<>(SB), RODATA, $16
