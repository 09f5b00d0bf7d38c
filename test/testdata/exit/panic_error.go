// An uncaught panic runs the deferred calls, then reports the value through its Error method.
package main

import "fmt"

type jam struct{ tray int }

func (j *jam) Error() string { return fmt.Sprint("paper jam in tray ", j.tray) }

func main() {
	defer fmt.Println("deferred")
	panic(&jam{2})
}
