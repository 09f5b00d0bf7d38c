//go:build !cgo

package command

import (
	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/plugin"
)

func pluginPackages() []*host.Package { return plugin.Packages() }
