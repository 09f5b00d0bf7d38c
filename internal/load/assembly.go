package load

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// Graft assembles nothing, but it understands a function whose whole body is a
// jump to another package's. Packages of system calls are made of those, with a
// few true assembly functions that most programs never reach.

// noteAssembly records an assembly file of u, and its functions that only jump.
func (u *unit) noteAssembly(name string, text []byte) {
	u.assembly = append(u.assembly, name)
	function := "" // that the line before began
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "//")
		words := strings.Fields(line)
		if len(words) < 2 {
			if len(words) == 1 {
				function = ""
			}
			continue
		}
		symbol, _, isSymbol := strings.Cut(words[1], "(SB)")
		pkg, local, _ := strings.Cut(symbol, "·")
		if function != "" && isSymbol && pkg != "" && slices.Contains([]string{"JMP", "B"}, words[0]) {
			if u.jumps == nil {
				u.jumps = make(map[string]string)
			}
			u.jumps[function] = strings.ReplaceAll(pkg, "∕", "/") + "." + local
		}
		if function = ""; words[0] == "TEXT" && isSymbol && pkg == "" {
			function = local
		}
	}
}

// needsAssembly deals with a function that has no body, in a package with
// assembly files. It reports whether the package is refused.
func (c checker) needsAssembly(fn *ast.FuncDecl) bool {
	obj := c.Info.Defs[fn.Name]
	const format = "assembly is not supported, and %s is implemented in %s%s"
	args := []any{fn.Name.Name, strings.Join(c.assembly, " or "), c.chain()}
	if c.jumps == nil || !c.cfg.Unsafe {
		c.errorf(fn.Name, format, args...)
		return true
	}
	if c.Assembly == nil {
		c.Assembly = make(map[types.Object]AssemblyFunc)
	}
	c.Assembly[obj] = AssemblyFunc{JumpsTo: c.jumps[fn.Name.Name], Refusal: fmt.Sprintf(format, args...)}
	return false
}
