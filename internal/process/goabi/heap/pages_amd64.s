//go:build linux && amd64 && goexperiment.greenteagc && !(race || msan || asan || valgrind || goexperiment.runtimefreegc || goexperiment.runtimesecret)

#include "go_asm.h"
#include "textflag.h"

// mmap(DI addr, SI size, DX prot, CX flags, R8 fd, R9 offset) AX, under the C ABI.
// The result is an address, or the number of an error.
TEXT mmap<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVL    CX, R10
	MOVL    $const_sysMmap, AX
	SYSCALL
	CMPQ    AX, $-4095
	JCC     failed

	// Is it more of the heap, and within the limit?
	CMPL  DX, $const_readWrite
	JNE   done
	TESTL $const_mapFixed, R10
	JEQ   done
	TESTQ $(const_ChunkSize-1), SI
	JNE   done
	CMPQ  SI, ·hugeRoom(SB)
	JHI   done
	SUBQ  SI, ·hugeRoom(SB)

	// A kernel without huge pages refuses, which changes nothing.
	MOVL    $const_madvHugePage, DX
	MOVL    $const_sysMadvise, AX
	SYSCALL
	MOVQ    DI, AX

done:
	RET

failed:
	NEGQ AX
	RET

// func replaceMmap()
TEXT ·replaceMmap(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ mmap<>(SB), AX
	MOVQ AX, _cgo_mmap(SB)
	RET
