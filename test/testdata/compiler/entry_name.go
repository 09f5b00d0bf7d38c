// The entry of a function has that function's name, even if its first instruction was inlined.
package main

import (
	"fmt"
	"reflect"
	"runtime"
)

func inner(p *int) int { return *p }
func outer(p *int) int { return inner(p) + 5 }

func main() { fmt.Println(runtime.FuncForPC(reflect.ValueOf(outer).Pointer()).Name()) }
