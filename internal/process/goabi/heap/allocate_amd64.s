//go:build linux && amd64 && goexperiment.greenteagc && !(race || msan || asan || valgrind || goexperiment.runtimefreegc || goexperiment.runtimesecret)

#include "go_asm.h"
#include "textflag.h"

// Compiled code calls a shortcut as it would call the helper, under Go's internal ABI:
// arguments and results are in AX, BX, CX, DI, SI, R8 and R9, the goroutine is in R14,
// and X15 is zero. The caller has left a word on the stack for each argument.

// allocate returns in R10 an object of R8 bytes, which is clear, or 0 if that takes the
// runtime. R9 is the type of its elements, or 0 for none. It keeps AX, BX, SI and DI.
// It does what mallocgcTiny, mallocgcSmallNoscan and mallocgcSmallScanNoHeader do.
TEXT allocate<>(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ -1(R8), DX
	CMPQ DX, $const_MaxSize
	JCC  fail
	CMPL runtime·writeBarrier(SB), $0
	JNE  fail

	// R11 = the cache, DX = the span class
	MOVQ    G_m(R14), R11
	MOVQ    M_p(R11), R11
	MOVQ    P_mcache(R11), R11
	SHRL    $3, DX
	LEAQ    ·spanClasses(SB), R12
	MOVBLZX (R12)(DX*1), DX
	TESTQ   R9, R9
	JEQ     noPointers
	CMPQ    Type_ptrBytes(R9), $0
	JEQ     noPointers
	TESTB   $const_MaskOnDemand, Type_tflag(R9)
	JNE     fail

findSlot:
	// R12 = the span, R13 = the size of its slots
	MOVQ Cache_alloc(R11)(DX*8), R12
	MOVQ Span_elemsize(R12), R13
	CMPQ Cache_nextSample(R11), R13
	JLT  fail
	MOVQ ·profileRate(SB), DX
	MOVQ (DX), DX
	CMPQ Cache_memProfRate(R11), DX
	JNE  fail

	// DX = the index after the first free slot. At each 64th, the runtime refills allocCache.
	MOVQ    Span_allocCache(R12), R10
	TESTQ   R10, R10
	JEQ     fail
	TZCNTQ  R10, CX                  // a processor without it takes it for BSF, which agrees
	MOVWLZX Span_freeindex(R12), DX
	LEAL    1(DX)(CX*1), DX
	CMPW    DX, Span_nelems(R12)
	JHI     fail
	TESTB   $63, DX
	JEQ     fail

	// Nothing fails from here on.
	SHRQ $1, R10
	SHRQ CX, R10
	MOVQ R10, Span_allocCache(R12)
	MOVW DX, Span_freeindex(R12)
	MOVW DX, Span_freeIndexForScan(R12)
	INCW Span_allocCount(R12)
	SUBQ R13, Cache_nextSample(R11)

	// R12 = the span's page, DX = the slot's offset in it
	DECL  DX
	IMULL R13, DX
	MOVQ  Span_startAddr(R12), R12
	LEAQ  (R12)(DX*1), R10

	// The stores that clear the slot may overlap.
	CMPL   R13, $16
	JCS    oneWord
	MOVUPS X15, (R10)
	MOVUPS X15, -16(R10)(R13*1)
	CMPL   R13, $32
	JLS    cleared
	LEAL   -48(R13), CX

clearMore:
	MOVUPS X15, (R10)(CX*1)
	MOVUPS X15, 16(R10)(CX*1)
	SUBL   $32, CX
	JGE    clearMore

cleared:
	TESTQ R9, R9
	JNE   recordPointers
	CMPL  R8, $const_TinySize
	JCS   keepTinySlot
	RET

oneWord:
	// Only a pointer gets such a slot, and its span has all the bits set from the start.
	MOVQ X15, (R10)
	ADDQ $8, Cache_scanAlloc(R11)
	RET

recordPointers:
	// The collector will scan up to the last pointer of the last element.
	MOVQ R8, CX
	SUBQ Type_size(R9), CX
	ADDQ Type_ptrBytes(R9), CX
	ADDQ CX, Cache_scanAlloc(R11)

	// R11 = the object's mask. CX is the words that it covers so far, and R8 all of them.
	MOVQ Type_gcdata(R9), R11
	MOVQ (R11), R11
	MOVQ Type_size(R9), CX
	CMPL CX, R8
	JEQ  writeMask
	SHRL $3, CX
	SHRL $3, R8

doubleMask:
	MOVQ R11, R9
	SHLQ CX, R9
	ORQ  R9, R11
	ADDL CX, CX
	CMPL CX, R8
	JCS  doubleMask

	// Drop the bits past the object. A shift takes its count modulo 64.
	MOVL R8, CX
	NEGL CX
	SHLQ CX, R11
	SHRQ CX, R11

writeMask:
	// R13 = the slot's words, R9 = a one for each
	SHRL $3, R13
	MOVL R13, CX
	NEGL CX
	MOVQ $-1, R9
	SHRQ CX, R9

	// The slot's bits start at bit CX of the word at R12.
	SHRL $3, DX
	MOVL DX, CX
	ANDL $63, CX
	SHRL $6, DX
	LEAQ const_pointerBits(R12)(DX*8), R12

	// Flip those that differ from the mask.
	MOVQ (R12), R8
	MOVQ R8, DX
	SHRQ CX, DX
	XORQ R11, DX
	ANDQ R9, DX
	SHLQ CX, DX
	XORQ DX, R8
	MOVQ R8, (R12)
	ADDL CX, R13
	CMPL R13, $64
	JHI  secondWord
	RET

secondWord:
	NEGL CX
	SHRQ CX, R11
	SHRQ CX, R9
	NOTQ R9
	ANDQ 8(R12), R9
	ORQ  R11, R9
	MOVQ R9, 8(R12)
	RET

noPointers:
	XORL R9, R9
	INCL DX
	CMPL R8, $const_TinySize
	JCC  findSlot

	// R12 = the next offset in the tiny slot that is aligned to the lowest bit of the size
	MOVQ R8, CX
	NEGQ CX
	ANDQ R8, CX
	MOVQ Cache_tinyoffset(R11), R12
	LEAQ -1(R12)(CX*1), R12
	NEGQ CX
	ANDQ CX, R12

	MOVL  $const_TinySpan, DX
	LEAQ  (R12)(R8*1), CX
	CMPQ  CX, $const_TinySize
	JHI   findSlot
	MOVQ  Cache_tiny(R11), R10
	TESTQ R10, R10
	JEQ   findSlot
	ADDQ  R12, R10
	MOVQ  CX, Cache_tinyoffset(R11)
	INCQ  Cache_tinyAllocs(R11)
	RET

keepTinySlot:
	// Of the old slot and the new, the cache keeps the one with more room.
	CMPQ Cache_tiny(R11), $0
	JEQ  keepNew
	CMPQ R8, Cache_tinyoffset(R11)
	JCS  keepNew
	RET

keepNew:
	MOVQ R10, Cache_tiny(R11)
	MOVQ R8, Cache_tinyoffset(R11)
	RET

fail:
	XORL R10, R10
	RET

// copy copies CX bytes from SI to DI, which do not overlap. It changes only CX, DX and X1.
// No collection is marking if the memory came from allocate, so pointers need no barrier.
TEXT copy<>(SB), NOSPLIT|NOFRAME, $0-0
	CMPL CX, $16
	JHI  long
	CMPL CX, $8
	JCC  twoWords
	CMPL CX, $4
	JCC  twoHalves

bytes:
	SUBL $1, CX
	JCS  done
	MOVB (SI)(CX*1), DX
	MOVB DX, (DI)(CX*1)
	JMP  bytes

twoHalves:
	MOVL (SI), DX
	MOVL DX, (DI)
	MOVL -4(SI)(CX*1), DX
	MOVL DX, -4(DI)(CX*1)

done:
	RET

twoWords:
	MOVQ (SI), DX
	MOVQ DX, (DI)
	MOVQ -8(SI)(CX*1), DX
	MOVQ DX, -8(DI)(CX*1)
	RET

long:
	MOVUPS -16(SI)(CX*1), X1
	MOVUPS X1, -16(DI)(CX*1)
	SUBL   $16, CX
	CMPL   CX, $16
	JHI    long
	MOVUPS (SI), X1
	MOVUPS X1, (DI)
	RET

// TRY calls allocate, and goes to the label slow if that fails. Either way it keeps CX too.
#define TRY \
	MOVQ  CX, X0           \
	CALL  allocate<>(SB)   \
	MOVQ  X0, CX           \
	TESTQ R10, R10         \
	JEQ   slow

// LEAVE_TO jumps to the runtime's helper, whose arguments must be as they came.
#define LEAVE_TO(helper) \
	MOVQ ·helpers+helper(SB), DX \
	JMP  DX

// mallocgc(AX size, BX type, CX needzero) AX
TEXT shortMallocgc<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ AX, R8
	MOVQ BX, R9
	TRY
	MOVQ R10, AX
	RET

slow:
	LEAVE_TO(helperSet_mallocgc)

// makeslice(AX elem, BX len, CX cap) AX
TEXT shortMakeslice<>(SB), NOSPLIT|NOFRAME, $0-0
	CMPQ  CX, $const_MaxSize // so the product cannot overflow
	JHI   slow
	CMPQ  BX, CX
	JHI   slow
	MOVQ  Type_size(AX), R8
	IMULQ CX, R8
	MOVQ  AX, R9
	TRY
	MOVQ  R10, AX
	RET

slow:
	LEAVE_TO(helperSet_makeslice)

// growslice(AX old, BX newLen, CX oldCap, DI added, SI elem) (AX, BX, CX)
TEXT shortGrowslice<>(SB), NOSPLIT|NOFRAME, $0-0
	// A capacity below 256 doubles, unless that is too little.
	CMPQ    CX, $256
	JCC     slow
	CMPQ    BX, $const_MaxSize
	JHI     slow
	LEAQ    (CX)(CX*1), R8
	CMPQ    BX, R8
	CMOVQHI BX, R8
	IMULQ   Type_size(SI), R8
	DECQ    R8
	CMPQ    R8, $const_MaxSize
	JCC     slow

	// X2 = as many elements as the slot has room for, R8 = their size
	MOVQ    AX, R9
	SHRL    $3, R8
	LEAQ    ·slotSizes(SB), AX
	MOVWLZX (AX)(R8*2), AX
	MOVL    AX, R8
	XORL    DX, DX
	DIVL    Type_size(SI)
	SUBL    DX, R8
	MOVQ    AX, X2
	MOVQ    R9, AX

	MOVQ SI, R9
	TRY

	MOVQ  BX, CX
	SUBQ  DI, CX
	IMULQ Type_size(SI), CX
	MOVQ  AX, SI
	MOVQ  R10, DI
	CALL  copy<>(SB)
	MOVQ  R10, AX
	MOVQ  X2, CX
	RET

slow:
	LEAVE_TO(helperSet_growslice)

// convT64(AX value) AX
TEXT shortConvT64<>(SB), NOSPLIT|NOFRAME, $0-0
	CMPQ AX, $256 // the runtime has a table of these
	JCS  slow
	MOVL $8, R8
	XORL R9, R9
	TRY
	MOVQ AX, (R10)
	MOVQ R10, AX
	RET

slow:
	LEAVE_TO(helperSet_convT64)

// convTstring(AX pointer, BX len) AX
TEXT shortConvTstring<>(SB), NOSPLIT|NOFRAME, $0-0
	TESTQ BX, BX
	JEQ   slow
	MOVL  $16, R8
	MOVQ  ·stringType(SB), R9
	TRY
	MOVQ  AX, (R10)
	MOVQ  BX, 8(R10)
	MOVQ  R10, AX
	RET

slow:
	LEAVE_TO(helperSet_convTstring)

// convTslice(AX pointer, BX len, CX cap) AX
TEXT shortConvTslice<>(SB), NOSPLIT|NOFRAME, $0-0
	TESTQ AX, AX
	JEQ   slow
	MOVL  $24, R8
	MOVQ  ·sliceType(SB), R9
	TRY
	MOVQ  AX, (R10)
	MOVQ  BX, 8(R10)
	MOVQ  CX, 16(R10)
	MOVQ  R10, AX
	RET

slow:
	LEAVE_TO(helperSet_convTslice)

// textRoom returns in R10 room for a string of R8 bytes, or 0. That is the buffer
// AX if there is one and it is large enough. It keeps AX, BX, SI and DI.
TEXT textRoom<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ  AX, R10
	TESTQ AX, AX
	JEQ   onHeap
	CMPQ  R8, $const_bufferSize
	JHI   onHeap
	RET

onHeap:
	XORL R9, R9
	JMP  allocate<>(SB)

// slicebytetostring(AX buffer, BX pointer, CX len) (AX, BX)
TEXT shortSlicebytetostring<>(SB), NOSPLIT|NOFRAME, $0-0
	CMPQ  CX, $1 // the runtime has a table of single bytes
	JLS   slow
	MOVQ  CX, SI
	MOVQ  CX, R8
	CALL  textRoom<>(SB)
	MOVQ  SI, CX
	TESTQ R10, R10
	JEQ   slow
	MOVQ  BX, SI
	MOVQ  R10, DI
	MOVQ  CX, BX
	CALL  copy<>(SB)
	MOVQ  R10, AX
	RET

slow:
	LEAVE_TO(helperSet_slicebytetostring)

// join concatenates the strings from R10 up to R11, of which there is at least one, and
// returns the result in AX and BX. AX is the buffer. If it fails, it sets R10 to 0 and
// keeps AX, BX, SI and DI.
TEXT join<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ R10, X2
	MOVQ R11, X3

	// R8 = the sum of the lengths, R9 = the greatest
	XORL R8, R8
	XORL R9, R9

measure:
	MOVQ    8(R10), DX
	ADDQ    DX, R8
	CMPQ    DX, R9
	CMOVQHI DX, R9
	ADDQ    $16, R10
	CMPQ    R10, R11
	JCS     measure

	// If only one string is not empty, the result may be that string.
	XORL  R10, R10
	CMPQ  R9, R8
	JCC   done
	CALL  textRoom<>(SB)
	TESTQ R10, R10
	JEQ   done

	MOVQ X2, R12
	MOVQ X3, R13
	MOVQ R10, DI

append:
	MOVQ (R12), SI
	MOVQ 8(R12), CX
	CALL copy<>(SB)
	ADDQ 8(R12), DI
	ADDQ $16, R12
	CMPQ R12, R13
	JCS  append

	MOVQ R10, AX
	MOVQ DI, BX
	SUBQ AX, BX

done:
	RET

// concatstring2(AX buffer, BX, CX, DI, SI) (AX, BX)
TEXT shortConcatstring2<>(SB), NOSPLIT|NOFRAME, $0-0
	// The words that the caller has left become an array of the strings.
	LEAQ  16(SP), R10
	MOVQ  BX, (R10)
	MOVQ  CX, 8(R10)
	MOVQ  DI, 16(R10)
	MOVQ  SI, 24(R10)
	LEAQ  32(R10), R11
	CALL  join<>(SB)
	TESTQ R10, R10
	JEQ   slow
	RET

slow:
	MOVQ X2, R10
	MOVQ 8(R10), CX
	LEAVE_TO(helperSet_concatstring2)

// concatstring3(AX buffer, BX, CX, DI, SI, R8, R9) (AX, BX)
TEXT shortConcatstring3<>(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ  16(SP), R10
	MOVQ  BX, (R10)
	MOVQ  CX, 8(R10)
	MOVQ  DI, 16(R10)
	MOVQ  SI, 24(R10)
	MOVQ  R8, 32(R10)
	MOVQ  R9, 40(R10)
	LEAQ  48(R10), R11
	CALL  join<>(SB)
	TESTQ R10, R10
	JEQ   slow
	RET

slow:
	MOVQ X2, R10
	MOVQ 8(R10), CX
	MOVQ 32(R10), R8
	MOVQ 40(R10), R9
	LEAVE_TO(helperSet_concatstring3)

// concatstrings(AX buffer, BX array, CX len, DI cap) (AX, BX)
TEXT shortConcatstrings<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ  CX, SI
	MOVQ  BX, R10
	SHLQ  $4, CX
	JEQ   slow
	LEAQ  (BX)(CX*1), R11
	CALL  join<>(SB)
	TESTQ R10, R10
	JEQ   slow
	RET

slow:
	MOVQ SI, CX
	LEAVE_TO(helperSet_concatstrings)

#define PUT(shortcut, field) \
	LEAQ shortcut(SB), BX \
	MOVQ BX, field(AX)

// func getShortcuts(s *helperSet)
TEXT ·getShortcuts(SB), NOSPLIT, $0-8
	MOVQ s+0(FP), AX
	PUT(shortMallocgc<>, helperSet_mallocgc)
	PUT(shortMakeslice<>, helperSet_makeslice)
	PUT(shortGrowslice<>, helperSet_growslice)
	PUT(shortConvT64<>, helperSet_convT64)
	PUT(shortConvTstring<>, helperSet_convTstring)
	PUT(shortConvTslice<>, helperSet_convTslice)
	PUT(shortConcatstring2<>, helperSet_concatstring2)
	PUT(shortConcatstring3<>, helperSet_concatstring3)
	PUT(shortConcatstrings<>, helperSet_concatstrings)
	PUT(shortSlicebytetostring<>, helperSet_slicebytetostring)
	RET

// func getg() *G
TEXT ·getg(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
