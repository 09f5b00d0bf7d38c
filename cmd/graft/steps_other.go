//go:build !amd64 && !arm64

package main

func main() {
	for step := nextStep(); step != nil; step = nextStep() {
		step()
	}
}
