//go:build !(linux && amd64 && goexperiment.greenteagc && !(race || msan || asan || valgrind || goexperiment.runtimefreegc || goexperiment.runtimesecret))

package heap

import "github.com/graftgo/graft/internal/object/abi"

func shortcuts(func(abi.Helper) uintptr) map[abi.Helper]uintptr { return nil }

func preferHugePages(uintptr) {}
