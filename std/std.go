// Package std is the standard library as packages that loaded code can import.
//
// Importing it links nearly the whole library into the host. A host that wants a
// smaller binary, or to grant less, imports only some of the subpackages
// [base], [system], [formats], [crypto], [network] and [tools] instead.
//
// Linking those does not change what the host does. The few standard packages
// that would are left out, and have a subpackage each: expvar, pprof, quick,
// codecs, tzdata and plugin.
package std

//go:generate go run ../internal/tools/bind/genstd -linknames
//go:generate go run ../internal/tools/bind/genstd

import (
	"slices"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/base"
	"github.com/graftgo/graft/std/crypto"
	"github.com/graftgo/graft/std/formats"
	"github.com/graftgo/graft/std/network"
	"github.com/graftgo/graft/std/system"
	"github.com/graftgo/graft/std/tools"
)

// All returns the public standard packages that build without cgo, except
// expvar, image/gif, image/jpeg, image/png, net/http/pprof, plugin,
// testing/quick and time/tzdata.
//
// The slice is new. The packages are shared, and must not be changed.
func All() []*host.Package {
	return slices.Concat(base.Packages(), system.Packages(), formats.Packages(), crypto.Packages(), network.Packages(), tools.Packages())
}
