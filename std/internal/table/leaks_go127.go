//go:build go1.27

package table

const leakToolchain = ""

var leakPlatforms []string

var leakTable []packageLeaks
