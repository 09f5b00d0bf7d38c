// Package lower turns typed syntax into IR, a function at a time and on demand.
//
// A Program hands out a symbol for each function that is mentioned, and lowers its body
// only when Lower is called for that symbol. Generic code is lowered once for each list of
// type arguments, so every type here is concrete. A function such as
//
//	func get(s []int, i int) *int { x := s[i]; return &x }
//
// becomes
//
//	ptr, len, cap, i = params
//	boundscheck i, len
//	v = load ptr + i*8
//	x = alloc int
//	store x, v
//	return x
//
// What must stay true:
//   - Lowering does not decide where memory lies. A variable whose address is needed is an
//     Alloc, which escape analysis places later. Any other is IR variables, which the SSA
//     pass turns into values, or just its initial value if nothing assigns to it.
//   - Operands are evaluated in gc's order, even where the spec leaves a choice. The code names
//     the part of gc that it agrees with. See order.go.
//   - Nothing here has an address in the process, so that the code can be linked in another.
//
// This package walks the syntax, with a file for each feature of the language. It leaves
// the rest to those below it:
//
//	flow       jumps, conditionals, and the dispatch of a switch
//	irgen      operations on values: arithmetic, interfaces, maps, slices, strings
//	intrinsic  all that is known about particular functions of the standard library
//
// All that differs for guarded code is in guard.go.
package lower
