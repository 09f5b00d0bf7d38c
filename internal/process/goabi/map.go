package goabi

import "reflect"

// HasUsualGroups reports whether groups are as MapGroupSlots says. An experiment of the runtime's may change that.
func HasUsualGroups() bool {
	return as[mapType](TypeOf(reflect.TypeFor[map[string]bool]())).group.Reflect().NumField() == 2
}
