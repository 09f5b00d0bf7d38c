// Package early opens the plugin before any of Graft is initialised: it imports
// less than Graft does, and its path comes first.
package early

import "plugin"

func init() {
	if _, err := plugin.Open("./native.so"); err != nil {
		panic(err)
	}
}
