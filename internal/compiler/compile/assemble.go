package compile

import (
	"errors"
	"fmt"
	"go/types"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/source/load"
)

// An Assembler assembles one file of a package. It is safe for concurrent use.
type Assembler func(pkg *types.Package, name, text string, include asm.Includer) (*asm.Object, error)

// assemble assembles all the .s files of the program, side by side. As under gc, a
// mistake in one is an error whether or not the program reaches it.
func (c *compiler) assemble() ([]*asm.Object, error) {
	type job struct {
		pkg    *load.Package
		file   load.AssemblyFile
		result *asm.Object
		err    error
	}
	var jobs []*job
	for _, pkg := range c.prog.Packages {
		for _, file := range pkg.Assembly {
			jobs = append(jobs, &job{pkg: pkg, file: file})
		}
	}

	queue := make(chan *job, len(jobs))
	for _, j := range jobs {
		queue <- j
	}
	close(queue)
	var workers sync.WaitGroup
	for range min(len(jobs), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for j := range queue {
				if c.ctx.Err() == nil {
					j.result, j.err = c.assembleFile(j.pkg, j.file)
				}
			}
		})
	}
	workers.Wait()
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}

	var assembled []*asm.Object
	var mistakes load.ErrorList
	for _, j := range jobs {
		list, ok := errors.AsType[asm.ErrorList](j.err)
		if j.err != nil && !ok {
			return nil, j.err
		}
		for _, mistake := range list {
			mistakes = append(mistakes, lower.AssemblyError(mistake))
		}
		assembled = append(assembled, j.result)
	}
	if mistakes != nil {
		return nil, mistakes.Sorted()
	}
	return assembled, nil
}

// assembleFile keeps a fault in the assembler from ending the process.
func (c *compiler) assembleFile(pkg *load.Package, file load.AssemblyFile) (_ *asm.Object, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &InternalError{Func: file.Name, Pass: "asm", Cause: fmt.Sprint(cause), Stack: debug.Stack()}
		}
	}()
	return c.Assemble(pkg.Types, file.Name, file.Text, pkg.ReadHeader)
}
