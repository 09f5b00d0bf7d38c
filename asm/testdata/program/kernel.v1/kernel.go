//go:build !purego && !noasm

// Package kernel has a dot in the last part of its path, which its symbols escape.
package kernel

// Sum adds four numbers, each times its weight.
func Sum(four []uint32) uint32

// Aligned reports whether the weights lie on a multiple of their size.
func Aligned() bool { return weightsAddress()%16 == 0 }

func weightsAddress() uintptr
