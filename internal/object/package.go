package object

// A Package is the object of one package that has been compiled apart from its imports.
// It cannot be linked by itself: package join makes one Object of those of a program.
//
// Its numbers mean nothing to another package, so what they have in common goes by a [Key].
// A symbol of kind Imported, or a type whose origin is Elsewhere, is only such a key and
// the path of the package that has the real thing.
type Package struct {
	Object // its Root is the package's path

	Imports []SymbolKey // the symbols of kind Imported
	Public  []SymbolKey // what other packages may import
	Offered []SymbolKey // what they may pull, by the [LinkerKey] of its name

	// Classes lists what several packages may each have made for themselves, such as an
	// instance of a generic function. Of those with one key, any can stand for the rest.
	Classes []SymbolKey

	// TypeKeys has a key for each of Types. Identical types have the same in every package.
	TypeKeys []Key

	// Undefined lists the functions that only panic, since nothing in the package defines them.
	Undefined []SymbolID
}

// A SymbolKey gives a symbol a key.
type SymbolKey struct {
	Symbol SymbolID
	Key    Key
}

// LinkerKey returns the key of a name in gc's linker.
func LinkerKey(name string) Key { return Describe("linkname").Text(name).Sum() }
