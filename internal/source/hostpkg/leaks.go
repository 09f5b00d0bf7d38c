package hostpkg

import (
	"go/types"
	"runtime"
	"strings"
)

// Never is the level of a flow that does not happen.
const Never = -1

// A Leak says where the value of a parameter can go. A level counts
// dereferences: at 0 the value itself flows, at 1 only what it points to.
//
// As in gc, a flow to a result is left out if the heap gets as much.
type Leak struct {
	Heap    int   // the least level that reaches the heap, or Never
	Results []int // for each result, the least level that reaches it, or Never
}

// Leaks returns what is known about each parameter of a host function or
// concrete method, the receiver first. If it reports false, all must be taken to
// escape.
//
// The facts are text, a line for each function, which is searched and never
// indexed. After the name comes a word for each parameter: its level for the
// heap and then for each result, each a digit or a dash for never. Trailing
// dashes are dropped. Last may come the fingerprint of the code that was analysed.
//
//	Cut -00 - =2vq0c1k9xw3fe
//	Builder.WriteString 1 -
//
// If the text starts with a question mark, the host may have other code. A line
// then counts only if it has the fingerprint that the given function returns.
func (imp *Importer) Leaks(obj *types.Func, fingerprint func() string) ([]Leak, bool) {
	imp.leaksMu.Lock()
	defer imp.leaksMu.Unlock()
	leaks, seen := imp.leaks[obj]
	if !seen {
		leaks = imp.findLeaks(obj, fingerprint)
		imp.leaks[obj] = leaks
	}
	return leaks, leaks != nil
}

// findLeaks parses the line of facts for obj. It returns nil if there is none.
func (imp *Importer) findLeaks(obj *types.Func, fingerprint func() string) []Leak {
	name, facts := imp.factsFor(obj)
	_, line, ok := strings.Cut(facts, "\n"+name+" ")
	if !ok {
		return nil
	}
	line, _, _ = strings.Cut(line, "\n")
	line, analysed, _ := strings.Cut(line, "=")
	if strings.HasPrefix(facts, "?") && (analysed == "" || analysed != fingerprint()) {
		return nil
	}

	leaks := []Leak{} // not nil, even without parameters
	for word := range strings.FieldsSeq(line) {
		levels := make([]int, 1+obj.Signature().Results().Len())
		for i := range levels {
			levels[i] = Never
			if i < len(word) && word[i] != '-' {
				levels[i] = int(word[i] - '0')
			}
		}
		leaks = append(leaks, Leak{Heap: levels[0], Results: levels[1:]})
	}
	return leaks
}

// factsFor returns the facts of obj's package and obj's name in them.
func (imp *Importer) factsFor(obj *types.Func) (name, facts string) {
	if obj.Pkg() == nil {
		return "", ""
	}
	p := imp.packages[obj.Pkg().Path()]
	if p == nil || p.types != obj.Pkg() || p.parts == nil || p.parts[0].Leaks == nil {
		return "", ""
	}
	if obj.Signature().Recv() != nil {
		recv := receiverBase(obj)
		if recv == nil || imp.named[recv.Obj()] == nil {
			return "", ""
		}
		return recv.Obj().Name() + "." + obj.Name(), p.parts[0].Leaks()
	}
	v, ok := imp.values[obj]
	// A function that only generic source sees has another name in the binary, and no host can replace it.
	if !ok || obj.Exported() && runtime.FuncForPC(v.Pointer()).Name() != obj.FullName() {
		return "", "" // it is not compiled, or the host put another function under this name
	}
	return obj.Name(), p.parts[0].Leaks()
}
