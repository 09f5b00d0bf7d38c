package compile

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
)

// Debug has the settings for finding a fault in the compiler.
type Debug struct {
	Verify bool            // check each function after each pass
	Stress bool            // have the code collect and move its stack as often as is bearable
	Whole  bool            // compile all the packages of a program together
	Off    map[string]bool // see opt.Config
	Dump   string          // the function to print on standard error
	After  string          // the pass to print it after; empty for all
}

// ParseDebug reads a comma-separated list of verify, stress, whole, noopt, off=PASS,
// dump=FUNCTION and after=PASS. Like the runtime with GODEBUG, it ignores the rest.
func ParseDebug(settings string) (d Debug) {
	d.Off = make(map[string]bool)
	for setting := range strings.SplitSeq(settings, ",") {
		key, value, _ := strings.Cut(setting, "=")
		switch key {
		case "verify":
			d.Verify = true
		case "stress":
			d.Stress = true
		case "whole":
			d.Whole = true
		case "noopt":
			d.Off["all"] = true
		case "off":
			d.Off[value] = true
		case "dump":
			d.Dump = value
		case "after":
			d.After = value
		}
	}
	return d
}

// dumps reports whether f is to be printed after a pass.
func (d Debug) dumps(pass string, f *ir.Func) bool {
	return f.Sym.Name == d.Dump && (d.After == "" || d.After == pass)
}

// afterPass returns the function for opt.Config.After, or nil if there is nothing to do.
func (d Debug) afterPass() func(string, *ir.Func) {
	if !d.Verify && d.Dump == "" {
		return nil
	}
	return func(pass string, f *ir.Func) {
		if d.dumps(pass, f) {
			fmt.Fprintf(os.Stderr, "after %s: %v\n", pass, f)
		}
		if d.Verify {
			must(f.Verify())
		}
	}
}

// afterAllocation prints and checks allocated code, as far as d asks for that.
func (d Debug) afterAllocation(code *regalloc.Code, m *regalloc.Machine) {
	if d.dumps("regalloc", code.Func) {
		var s strings.Builder
		for _, b := range code.Order {
			fmt.Fprintf(&s, "%v:\n", b)
			bc := code.Blocks[b.ID]
			for _, in := range slices.Concat(bc.Insts, bc.Edge, []regalloc.Inst{bc.Control}) {
				fmt.Fprintf(&s, "\t%v\n", in)
			}
		}
		fmt.Fprintf(os.Stderr, "after regalloc: func %s\n%s\n", d.Dump, s.String())
	}
	if d.Verify {
		must(code.Check(m))
	}
}

// must turns a failed check into a panic, which leaves the package as an InternalError.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
