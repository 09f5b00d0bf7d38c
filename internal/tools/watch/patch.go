package watch

import (
	"context"
	"fmt"
	"go/ast"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/load"
)

func restartf(format string, args ...any) error {
	return &load.RestartError{Reason: fmt.Sprintf(format, args...)}
}

// patch makes the running program take the pending changes, the first of which was seen at start.
// The error is a *load.RestartError, or says why the source does not compile.
func (s *supervisor) patch(start time.Time) error {
	switch {
	case s.patcher == nil:
		return restartf("the program compiles now")
	case s.outdated != nil:
		return s.outdated
	}
	if name := s.changedInput(); name != "" {
		return restartf("%s has changed", name)
	}
	rev, err := s.patcher.Source.Revise(context.Background(), slices.Collect(maps.Keys(s.pending)))
	if err != nil {
		return err
	}

	// From here on the patcher is ahead of the program, so any failure means a restart.
	notes, err := s.apply(rev)
	if err != nil {
		s.outdated = restartf("%v", err)
		return s.outdated
	}
	if names := changedFunctions(rev); names != "" {
		s.say("patched %s in %d ms", names, time.Since(start).Milliseconds())
	} else if s.failing {
		s.say("the source compiles again, and has the code that it had")
	}
	s.failing = false
	for _, note := range notes {
		s.say("%s", note)
	}
	return s.files.Follow(s.inputs) // A directory may have been made anew.
}

// apply compiles a revision and sends it to the program. It returns what the user should know.
func (s *supervisor) apply(rev *load.Revision) (notes []string, err error) {
	if rev.Files == nil {
		return nil, nil
	}
	if !s.child.isRunning() {
		return nil, fmt.Errorf("%s has changed", path.Base(rev.Files[0]))
	}
	for _, imported := range rev.Program.HostImports {
		// At its start, the process has dropped the formats that the program did not import.
		if strings.HasPrefix(imported, "image") {
			return nil, fmt.Errorf("%s is newly imported", imported)
		}
	}
	patch, flat, err := s.patcher.Compile(context.Background(), rev)
	if err != nil {
		return nil, err
	}

	answer, err := s.child.ask(questionFor(patch))
	if err != nil {
		return nil, err
	}
	notes, err = s.judge(patch, answer.Inspection)
	if err != nil {
		return nil, err
	}
	_, err = s.child.ask(&request{flat: flat, redirects: patch.Redirects, moves: rev.Moves})
	return notes, err
}

// questionFor returns the request for what judge has to know of the program.
func questionFor(patch *compile.Patch) *request {
	question := new(request)
	for _, r := range patch.Replaced {
		if r.Changed {
			question.funcs = append(question.funcs, r.Code...)
		}
		for _, stuck := range r.Stuck {
			question.funcs = append(question.funcs, stuck.Maker)
			question.words = append(question.words, stuck.Made)
		}
	}
	question.funcs = slices.DeleteFunc(question.funcs, func(id object.SymbolID) bool { return id == 0 })
	return question
}

// judge refuses a patch that would leave the program in old code for good.
func (s *supervisor) judge(patch *compile.Patch, found engine.Inspection) (notes []string, _ error) {
	program := s.patcher.Source.Decls()
	for _, r := range patch.Replaced {
		decl := r.Edit.Old
		if r.Changed && containsAny(found.Running, r.Code) {
			if program.NeverReturns(decl, r.Old, containsAny(found.UnderMain, r.Code)) {
				return nil, fmt.Errorf("%s has changed, and never returns", describe(r))
			}
			notes = append(notes, describe(r)+" is running; those calls finish in the old code")
		}
		for _, stuck := range r.Stuck {
			mayBeStored := slices.Contains(found.Set, stuck.Made) && stuck.Escapes && !program.IsOnlyCalled(decl, r.Old)
			makerLasts := slices.Contains(found.Running, stuck.Maker) &&
				program.NeverReturns(decl, r.Parent, slices.Contains(found.UnderMain, stuck.Maker))
			if mayBeStored || makerLasts {
				return nil, fmt.Errorf("%s %s, and the program may still use its closures", describe(r), stuck.Reason)
			}
		}
	}
	return notes, nil
}

func containsAny(list, ids []object.SymbolID) bool {
	return slices.ContainsFunc(ids, func(id object.SymbolID) bool { return slices.Contains(list, id) })
}

// describe names a function for the user.
func describe(r compile.Replaced) string {
	decl := r.Edit.Old
	if _, isLiteral := r.Old.(*ast.FuncLit); !isLiteral {
		return decl.Name
	}
	line := decl.LineNow(r.Old.Pos())
	if r.New != nil {
		decl = r.Edit.New
		line = decl.LineNow(r.New.Pos())
	}
	return fmt.Sprintf("the function literal at %s:%d", path.Base(decl.File), line)
}

// changedFunctions lists the declarations to which a revision gives new code.
func changedFunctions(rev *load.Revision) string {
	var names []string
	for _, e := range rev.Edits {
		names = append(names, e.New.Name)
	}
	for _, d := range rev.Added {
		names = append(names, d.Name)
	}
	const maxNames = 4
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames-1], ", "), len(names)-maxNames+1)
	}
	return strings.Join(names, ", ")
}
