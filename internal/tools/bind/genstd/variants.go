package main

import (
	"context"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/tools/bind"
)

// This file writes the tables of package inframe. It tries a variant for every function that
// could have one, and keeps those in which gc finds less to put on the heap than in a plain call.

const inframePath = "github.com/graftgo/graft/internal/process/inframe"

// writeVariants writes a file of variants for each group that has any.
func writeVariants(ctx context.Context) error {
	loader := &bind.Loader{Dir: os.TempDir()}
	funcs, err := portableFuncs(ctx, loader)
	if err != nil {
		return err
	}
	funcs = slices.DeleteFunc(funcs, func(fn *types.Func) bool { return !canHaveVariant(fn) })
	funcs, err = gainingFuncs(ctx, funcs)
	if err != nil {
		return err
	}
	for i := range groups {
		g := &groups[i]
		f := &bind.File{Package: g.name}
		var entries []string
		for _, fn := range funcs {
			if groupOf(fn.Pkg().Path()) == g {
				entries = append(entries, fmt.Sprintf("{Of: %q, Func: %s},", nameOf(fn).linkerName(), variantOf(f, fn, true)))
			}
		}
		if entries == nil {
			continue
		}
		f.Printf("func init() { inframe.Register(variants) }\n")
		f.Printf("var variants = []inframe.Variant{\n%s\n}", strings.Join(entries, "\n"))
		text, err := f.Bytes()
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(g.name, "variants.go"), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// portableFuncs returns the functions and methods that the first release has on all platforms, in order of name.
func portableFuncs(ctx context.Context, loader *bind.Loader) ([]*types.Func, error) {
	var funcs []*types.Func
	platformsWith := make(map[string]int)
	for _, plat := range platforms {
		pkgs, err := loader.Load(ctx, plat.env(releases[0].toolchain), "std")
		if err != nil {
			return nil, err
		}
		for _, p := range pkgs {
			// Package syscall differs on the platforms that are not in our list.
			if !public(p.Path) || p.Path == "syscall" {
				continue
			}
			for _, fn := range exportedFuncs(p.Types) {
				platformsWith[fn.String()]++
				if platformsWith[fn.String()] == len(platforms) {
					funcs = append(funcs, fn)
				}
			}
		}
	}
	slices.SortFunc(funcs, func(a, b *types.Func) int { return strings.Compare(nameOf(a).linkerName(), nameOf(b).linkerName()) })
	return slices.Compact(funcs), nil
}

// operands returns the receiver, if there is one, and the parameters.
func operands(sig *types.Signature) []*types.Var {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		return slices.Insert(params, 0, sig.Recv())
	}
	return params
}

// movedResult returns the index of the result that a variant of fn would move, or -1.
func movedResult(fn *types.Func) int {
	return slices.IndexFunc(slices.Collect(fn.Signature().Results().Variables()), func(v *types.Var) bool {
		switch t := v.Type().Underlying().(type) {
		case *types.Pointer, *types.Slice:
			return true
		case *types.Basic:
			return t.Kind() == types.String
		}
		return false
	})
}

func canHaveVariant(fn *types.Func) bool {
	moved := movedResult(fn)
	if moved < 0 {
		return false
	}
	results := slices.Collect(fn.Signature().Results().Variables())
	// The compiler joins the results of the two calls part by part, so none may be passed in memory.
	isAggregate := func(v *types.Var) bool {
		switch v.Type().Underlying().(type) {
		case *types.Struct, *types.Array:
			return true
		}
		return false
	}
	isPrivate := func(v *types.Var) bool { return !isNameable(v.Type()) }
	if slices.ContainsFunc(results, isAggregate) || slices.ContainsFunc(append(operands(fn.Signature()), results...), isPrivate) {
		return false
	}
	switch t := results[moved].Type().Underlying().(type) {
	case *types.Pointer:
		return isMovable(t.Elem())
	case *types.Slice:
		return !hasPointers(t.Elem())
	}
	return true
}

var qualifiedNameRE = regexp.MustCompile(`([\w/]+)\.(\w+)`)

// isNameable reports whether another package can write t.
func isNameable(t types.Type) bool {
	for _, name := range qualifiedNameRE.FindAllStringSubmatch(types.TypeString(t, nil), -1) {
		if !public(name[1]) || strings.ToLower(name[2][:1]) == name[2][:1] {
			return false
		}
	}
	return true
}

// isMovable reports whether a copy of a t is as good as the original. These two
// types hold their own addresses in ways that gc does not see.
func isMovable(t types.Type) bool {
	if name := types.TypeString(t, nil); name == "strings.Builder" || name == "sync.Cond" {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return isMovable(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !isMovable(f.Type()) })
	}
	return true
}

// variantOf returns the variant of fn as a function literal on one line. Unless
// moves is set, that returns the results as they are, for comparison.
func variantOf(f *bind.File, fn *types.Func, moves bool) string {
	inframe := f.Import(inframePath, "inframe")
	qualifier := func(p *types.Package) string { return f.Import(p.Path(), p.Name()) }
	sig := fn.Signature()

	var params, args []string
	for i, v := range operands(sig) {
		args = append(args, "a"+strconv.Itoa(i))
		params = append(params, args[i]+" "+types.TypeString(v.Type(), qualifier))
	}
	if sig.Variadic() {
		args[len(args)-1] += "..."
	}
	callee := qualifier(fn.Pkg())
	if sig.Recv() != nil {
		callee, args = args[0], args[1:]
	}

	var resultTypes, results []string
	for i := range sig.Results().Len() {
		results = append(results, "r"+strconv.Itoa(i))
		resultTypes = append(resultTypes, types.TypeString(sig.Results().At(i).Type(), qualifier))
	}
	moved := movedResult(fn)
	room, mover := "*"+inframe+".TextRoom", "String"
	switch t := sig.Results().At(moved).Type().Underlying().(type) {
	case *types.Pointer:
		room, mover = types.TypeString(t, qualifier), "Pointer"
	case *types.Slice:
		room, mover = "*"+inframe+".SliceRoom", "Slice"
	}
	returned := slices.Clone(results)
	if moves {
		returned[moved] = fmt.Sprintf("%s.%s(room, caller, %s)", inframe, mover, results[moved])
	}

	list := func(items []string) string { return strings.Join(items, ", ") }
	params = append([]string{"room " + room, "caller " + inframe + ".Caller"}, params...)
	return fmt.Sprintf("func(%s) (%s) { %s := %s.%s(%s); return %s }",
		list(params), list(resultTypes), list(results), callee, fn.Name(), list(args), list(returned))
}

// gainingFuncs returns those of funcs whose variants save an allocation.
func gainingFuncs(ctx context.Context, funcs []*types.Func) ([]*types.Func, error) {
	// A line directive makes the messages about each function literal name its number.
	f := &bind.File{Package: "trial"}
	for i, fn := range funcs {
		f.Printf("//line plain%d:1\nvar Plain%d = %s\n", i, i, variantOf(f, fn, false))
		f.Printf("//line moving%d:1\nvar Moving%d = %s\n", i, i, variantOf(f, fn, true))
	}
	text, err := f.Bytes()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(".", "trial") // It must be in the module, to import package inframe.
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "trial.go"), text, 0o666); err != nil {
		return nil, err
	}
	loader := &bind.Loader{Dir: dir}
	_, messages, err := loader.Go(ctx, fingerprinted.env(releases[0].toolchain), "build", "-gcflags=-m")
	if err != nil {
		return nil, err
	}

	allocations := make(map[string]int)
	for _, match := range allocationRE.FindAllStringSubmatch(string(messages), -1) {
		// gc keeps an append in the frame only if that starts from nothing, which is seldom.
		if match[2] != "append escapes to heap" {
			allocations[match[1]]++
		}
	}
	var gaining []*types.Func
	for i, fn := range funcs {
		if allocations["moving"+strconv.Itoa(i)] < allocations["plain"+strconv.Itoa(i)] {
			gaining = append(gaining, fn)
		}
	}
	return gaining, nil
}

var allocationRE = regexp.MustCompile(`(?m)((?:plain|moving)\d+):[\d:]+ (.* escapes to heap|moved to heap: .*)$`)
