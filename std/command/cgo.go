//go:build cgo

package command

import "github.com/graftgo/graft/host"

// With cgo, linking plugin would make every build need a C linker, and every
// start pay for dynamic symbols.
func pluginPackages() []*host.Package { return nil }
