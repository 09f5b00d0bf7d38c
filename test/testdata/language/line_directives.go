// A line directive changes the positions that the runtime reports.
package main

import (
	"fmt"
	"path/filepath"
	"runtime"
)

func where() {
	_, file, line, _ := runtime.Caller(1)
	fmt.Println(filepath.Base(file), line)
}

func main() {
	where()
//line grammar.y:400
	where()
	where()
//line lexer.l:7
	where()
}
