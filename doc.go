// Package graft compiles Go source to machine code inside a running Go program.
// It needs no toolchain, no cgo and no linker flags.
//
// An [Engine] loads packages, and [Lookup] returns their functions and variables
// as ordinary Go values:
//
//	eng, err := graft.New(graft.Config{Imports: std.All()})
//	pkg, err := eng.Load(ctx, os.DirFS("plugins"), "greeter")
//	greet, err := graft.Lookup[func(string) string](pkg, "Greet")
//	greet("you")
//
// To start many instances of one package, use [Engine.Compile] and [Program.Start].
//
// Loaded code uses the runtime's own object model, so nothing is wrapped or
// converted on the way. Its types satisfy the host's interfaces, reflection and
// the collector see its values, and tracebacks and profiles name its functions.
//
// # Safety
//
// Make calls under [Engine.Do] and the host survives a panic, an endless loop, a
// runaway recursion or an os.Exit in loaded code. That is protection from
// mistakes, not from an adversary: loaded code shares the host's memory and can
// do whatever its imports allow.
//
// What host code does on behalf of loaded code can still be fatal, as in any Go
// program: racing on a map, using up the memory, unlocking a free mutex, or a
// recursion that never comes back to loaded code.
package graft
