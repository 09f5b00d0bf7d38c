//go:build useplugin

package main

import "plugin"

// The first round opens the plugin after Graft has added code to the process,
// and the second adds more after that.
func init() {
	others = func(callback func()) {
		call := must(must(plugin.Open("./native.so")).Lookup("Call"))
		call.(func(func()))(callback)
	}
}
