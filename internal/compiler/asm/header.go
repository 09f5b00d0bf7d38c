package asm

import (
	"fmt"
	"strings"
)

// standardHeader returns what stands in for a file of $GOROOT/pkg/include, as
// Graft runs without one. A test compares the macros with the toolchain's.
func standardHeader(name string) (text string, ok bool) {
	switch name {
	case "textflag.h":
		return textFlags(), true
	case "funcdata.h":
		return funcData(), true
	case "asm_amd64.h":
		return amd64Levels(), true
	}
	return "", false
}

// The tables that PCDATA and FUNCDATA name by number, of which assembly needs these.
const (
	pcdataStackMap = 1
	funcdataArgs   = 0
	funcdataLocals = 1
)

// textFlags defines each flag as the next bit.
func textFlags() string {
	names := []string{
		"NOPROF", "DUPOK", "NOSPLIT", "RODATA", "NOPTR", "WRAPPER", "NEEDCTXT", "",
		"TLSBSS", "NOFRAME", "REFLECTMETHOD", "TOPFRAME", "ABIWRAPPER",
	}
	var text strings.Builder
	for bit, name := range names {
		if name != "" {
			fmt.Fprintf(&text, "#define %s %d\n", name, 1<<bit)
		}
	}
	return text.String()
}

func funcData() string {
	var text strings.Builder
	for i, name := range strings.Fields("UnsafePoint StackMapIndex InlTreeIndex ArgLiveIndex PanicBounds") {
		fmt.Fprintf(&text, "#define PCDATA_%s %d\n", name, i)
	}
	for i, name := range strings.Fields("ArgsPointerMaps LocalsPointerMaps StackObjects InlTree OpenCodedDeferInfo ArgInfo ArgLiveInfo WrapInfo") {
		fmt.Fprintf(&text, "#define FUNCDATA_%s %d\n", name, i)
	}
	fmt.Fprintf(&text, "#define GO_ARGS FUNCDATA $%d, %s(SB)\n", funcdataArgs, GoArgs)
	fmt.Fprintf(&text, "#define NO_LOCAL_POINTERS FUNCDATA $%d, %s(SB)\n", funcdataLocals, NoPointers)
	fmt.Fprintf(&text, "#define GO_RESULTS_INITIALIZED PCDATA $%d, $1\n", pcdataStackMap)
	fmt.Fprintf(&text, "#define ArgsSizeUnknown %d\n", -int64(ArgSizeUnknown))
	return text.String()
}

// amd64Levels defines a macro for each extension that the level in GOAMD64 promises.
func amd64Levels() string {
	var text strings.Builder
	var features []string
	for i, added := range []string{"POPCNT SSE42", "AVX AVX2", "AVX512F AVX512BW AVX512VL"} {
		features = append(features, strings.Fields(added)...)
		fmt.Fprintf(&text, "#ifdef GOAMD64_v%d\n", i+2)
		for _, name := range features {
			fmt.Fprintf(&text, "#define has%s\n", name)
		}
		text.WriteString("#endif\n")
	}
	return text.String()
}
