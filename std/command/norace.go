//go:build !race

package command

import "github.com/graftgo/graft/host"

func withRace(packages []*host.Package) []*host.Package { return packages }
