//go:build amd64 || arm64

package main

// main is the loop in steps_other.go, in a frame that tracebacks leave out. See steps.go for why.
func main()

var _ = nextStep // only assembly calls it
