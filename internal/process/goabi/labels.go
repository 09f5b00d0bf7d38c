package goabi

import (
	"slices"
	"strings"
	_ "unsafe" // for go:linkname
)

// Labels are the profiler's labels of a goroutine, sorted by key. They never change.
// Setting them without package runtime/pprof keeps that out of hosts that make no profiles.
type Labels struct {
	list []label
}

type label struct{ key, value string }

// CurrentLabels returns those of the calling goroutine, or nil.
//
//go:linkname CurrentLabels runtime/pprof.runtime_getProfLabel
func CurrentLabels() *Labels

// SetLabels replaces those of the calling goroutine.
//
//go:linkname SetLabels runtime/pprof.runtime_setProfLabel
func SetLabels(*Labels)

// With returns l, which may be nil, with the given value for a key.
func (l *Labels) With(key, value string) *Labels {
	var list []label
	if l != nil {
		list = l.list
	}
	i, found := slices.BinarySearchFunc(list, key, func(l label, key string) int { return strings.Compare(l.key, key) })
	if found && list[i].value == value {
		return l
	}
	rest := list[i:]
	if found {
		rest = rest[1:]
	}
	return &Labels{slices.Concat(list[:i], []label{{key, value}}, rest)}
}
