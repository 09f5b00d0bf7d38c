// Package generic is the root of the generic part of the standard library.
//
// A generic declaration has no compiled form in the host, so Graft compiles it
// from source for each instantiation. The directory for a standard package has
// its import path, and holds two kinds of file.
//
// The file host.go is compiled into the host. It embeds the other files, and
// implements the hidden functions through which they reach what only the real
// package can do. It also declares stand-ins for the real package's names, so
// that the directory is an ordinary package, which vet checks and tests run
// beside the real one.
//
// The other files are the source that Graft compiles, as part of the real
// package. They are written from the documentation. A type in them must have
// the real one's fields, because values pass between the two.
//
// A file whose name has _go127 is used from that release on. One that older
// releases of gofmt cannot parse ends in .txt.
package generic
