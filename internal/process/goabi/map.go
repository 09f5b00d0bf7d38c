package goabi

import "reflect"

// HasUsualGroups reports whether the group of a map has two fields, the control word and
// the slots, as package abi describes it. An experiment of the runtime's may change that.
func HasUsualGroups() bool {
	return as[mapType](TypeOf(reflect.TypeFor[map[string]bool]())).group.Reflect().NumField() == 2
}
