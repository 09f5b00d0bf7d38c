package guard

import (
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/process/goabi"
)

// Package reflect finds a method in the host's descriptor, as an itab does. These
// stand-ins return the diverted one in its place. See divert.go.

func init() {
	rtype := reflect.TypeOf(reflect.TypeFor[int]()) // what implements reflect.Type
	Register(Funcs{
		"(reflect.Value).Method":        Fixed(valueMethod),
		"(reflect.Value).MethodByName":  Fixed(valueMethodByName),
		"(*reflect.rtype).Method":       {diverted: typeMethod, receiver: rtype},
		"(*reflect.rtype).MethodByName": {diverted: typeMethodByName, receiver: rtype},
	})
}

func valueMethod(v reflect.Value, i int) reflect.Value {
	return divertValue(v, v.Method(i), func() string { return v.Type().Method(i).Name })
}

func valueMethodByName(v reflect.Value, name string) reflect.Value {
	return divertValue(v, v.MethodByName(name), func() string { return name })
}

// divertValue returns the stand-in for a method value of recv, or else that value itself.
// It asks for the method's name, which is slow to find, only if the type has stand-ins.
func divertValue(recv, method reflect.Value, name func() string) reflect.Value {
	if !method.IsValid() || !method.CanInterface() {
		return method
	}
	if recv.Kind() == reflect.Interface {
		recv = recv.Elem()
	}
	standIns := loadDiversions().methods[recv.Type()]
	if standIns == nil {
		return method
	}
	standIn, ok := standIns[name()]
	if !ok {
		return method
	}
	return reflect.MakeFunc(method.Type(), func(args []reflect.Value) []reflect.Value {
		args = slices.Concat([]reflect.Value{recv}, args)
		if standIn.Type().IsVariadic() {
			return standIn.CallSlice(args)
		}
		return standIn.Call(args)
	})
}

func typeMethod(t *goabi.Type, i int) reflect.Method {
	return divertMethod(t.Reflect(), t.Reflect().Method(i))
}

func typeMethodByName(t *goabi.Type, name string) (reflect.Method, bool) {
	m, ok := t.Reflect().MethodByName(name)
	return divertMethod(t.Reflect(), m), ok
}

func divertMethod(t reflect.Type, m reflect.Method) reflect.Method {
	if standIn, ok := loadDiversions().methods[t][m.Name]; ok {
		m.Func = standIn
	}
	return m
}
