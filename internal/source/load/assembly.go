package load

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// An Assembler assembles one file of a package. It is safe for concurrent use.
type Assembler func(pkg *types.Package, name, text string, include asm.Includer) (*asm.Object, error)

// portableTags are the build tags by which libraries leave their assembly out.
// They are set only where there is no assembler.
func (c *Config) portableTags() []string {
	if c.Assemble != nil {
		return nil
	}
	return []string{"purego", "noasm"}
}

// assemble assembles the unit's .s files. That follows type checking, because
// go_asm.h describes the package's constants and structs.
func (c checker) assemble() {
	if c.cfg.Assemble == nil && c.assembly != nil {
		c.skipAssembly()
		return
	}
	for _, s := range c.assembly {
		if c.ctx.Err() != nil {
			return
		}
		object, err := c.cfg.Assemble(c.Types, filepath.ToSlash(s.name), string(s.text), c.readHeader)
		s.text = nil
		if list, ok := errors.AsType[asm.ErrorList](err); ok {
			for _, e := range list {
				c.unit.errs = append(c.unit.errs, AssemblyError(e))
			}
			continue
		}
		c.Assembly = append(c.Assembly, object)
	}
}

// readHeader reads a file that assembly includes. Even from another header, the
// name counts from the package's directory.
func (c checker) readHeader(name string) (path, text string, err error) {
	path = filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	content, err := c.tree.ReadText(path)
	return filepath.ToSlash(path), string(content), err
}

// AssemblyError returns a mistake in a .s file in the form that the loader reports.
func AssemblyError(err *asm.Error) *Error {
	return &Error{Pos: token.Position{Filename: shorten(err.Pos.File), Line: int(err.Pos.Line)}, Msg: err.Msg}
}

// skipAssembly stands in for assemble where there is no assembler. The package
// is still good for a program that reaches none of its assembly.
func (c checker) skipAssembly() {
	names := make([]string, len(c.assembly))
	for i, s := range c.assembly {
		names[i] = filepath.Base(s.name)
	}
	const format = "%s, and assembly was not granted: it needs Config.Unsafe and an import of package asm%s"
	c.SkippedAssembly = fmt.Sprintf(format, strings.Join(names, " or "), c.chain())
}
