// Package fingerprint tells whether a function of the host is the machine code that it
// was in another binary, together with all that it calls.
//
// What gc has proved about a function's parameters is a fact about its code. So the fact
// holds in any binary that has the same code, whichever release and flags have built it.
// A fingerprint covers every byte but the distances that the linker fills in. Where such
// a distance leads to a function, that is covered too:
//
//	f:  MOVQ AX, 8(SP)            48 89 44 24 08
//	    LEAQ type:T(SB), AX       48 8d 05 . . . .
//	    CALL g(SB)                e8 . . . .           and then g, and what g calls
//
// A call through a pointer is not followed, but gc assumes the worst of one anyway. Of the runtime
// and of assembly only the name counts, as gc never looks into those for what they do with a pointer.
package fingerprint

import (
	"hash/fnv"
	"io"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi"
)

// Of returns the fingerprint of the host's function at entry, or "" if it can have none.
// Only amd64 has any.
func Of(entry uintptr) string {
	if runtime.GOARCH != "amd64" {
		return ""
	}
	known.Lock()
	defer known.Unlock()

	// The functions come in the order in which they are first called, which their code decides.
	sum := fnv.New64a()
	seen := map[uintptr]bool{entry: true}
	for work := []uintptr{entry}; len(work) > 0; work = work[1:] {
		f := functionAt(work[0])
		if f == nil {
			return ""
		}
		sum.Write(f.sum)
		for _, callee := range f.callees {
			if !seen[callee] {
				seen[callee] = true
				work = append(work, callee)
			}
		}
	}
	return strconv.FormatUint(sum.Sum64(), 36)
}

// A function is what one function adds to a fingerprint.
type function struct {
	sum     []byte    // of its name, its code, and the names of its callees
	callees []uintptr // the functions that it calls or makes closures of
}

var known struct {
	sync.Mutex
	functions map[uintptr]*function
}

// functionAt returns nil if the code at entry cannot be read. The caller has locked known.
func functionAt(entry uintptr) *function {
	f, ok := known.functions[entry]
	if !ok {
		if known.functions == nil {
			known.functions = make(map[uintptr]*function)
		}
		f = readFunction(entry)
		known.functions[entry] = f
	}
	return f
}

func readFunction(entry uintptr) *function {
	self, ok := goabi.HostFuncAt(entry)
	if !ok {
		return nil
	}
	sum := fnv.New64a()
	io.WriteString(sum, self.Name)
	if !self.InGo || strings.HasPrefix(self.Name, "runtime.") || strings.HasPrefix(self.Name, "internal/runtime/") {
		return &function{sum: sum.Sum(nil)}
	}

	f := new(function)
	for at := 0; !isPadding(self.Code[at:]); {
		inst, ok := decode(self.Code[at:])
		if !ok {
			return nil
		}
		code := self.Code[at : at+inst.size]
		at += inst.size
		target := at + inst.distance(code)
		if inst.relative == 0 || 0 <= target && target < len(self.Code) {
			sum.Write(code)
			continue
		}
		sum.Write(code[:inst.relative])
		sum.Write(code[inst.relative+distanceSize:])
		if callee, ok := goabi.HostFuncAt(entry + uintptr(target)); ok {
			io.WriteString(sum, callee.Name)
			f.callees = append(f.callees, entry+uintptr(target))
		}
	}
	f.sum = sum.Sum(nil)
	return f
}
