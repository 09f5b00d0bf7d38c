// Native is built with -buildmode=plugin.
package main

// Call calls f.
func Call(f func()) { f() }
