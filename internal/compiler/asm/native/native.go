// Package native assembles a package's .s files for the running processor, with
// the macros and the go_asm.h that the go command would give them.
package native

import (
	"errors"
	"go/types"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/goenv"
)

// Assemble assembles one file of pkg. Include reads a header from the package's directory.
func Assemble(pkg *types.Package, name, text string, include asm.Includer) (*asm.Object, error) {
	cfg := &asm.Config{
		ISA:     instructionSet(),
		Prefix:  object.Prefix(pkg.Path()),
		Defines: defines(),
		Include: func(header string) (path, text string, err error) {
			path, text, err = include(header)
			if header == "go_asm.h" && errors.Is(err, fs.ErrNotExist) {
				return header, goHeader(pkg), nil
			}
			return path, text, err
		},
	}
	return asm.Assemble(cfg, name, text)
}

// defines returns the macros that name the system and the level of the processor.
func defines() []string {
	names := []string{"GOOS_" + runtime.GOOS, "GOARCH_" + runtime.GOARCH}
	tags := goenv.ToolTags()
	// There is a tag for each level up to that of GOAMD64, but a macro only for the last.
	for _, tag := range slices.Backward(tags) {
		if level, ok := strings.CutPrefix(tag, "amd64."); ok {
			names = append(names, "GOAMD64_"+level)
			break
		}
	}
	if slices.Contains(tags, "arm64.v8.1") {
		names = append(names, "GOARM64_LSE")
	}
	return names
}
