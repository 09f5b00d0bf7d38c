// An embed directive fills a string, a byte slice or a tree, before any initialiser runs.
package main

import (
	"embed"
	"fmt"
	"io/fs"
)

var early = len(text)

//go:embed assets/greeting.txt
var text string

//go:embed "assets/greeting.txt"
var data []byte

//go:embed assets
var visible embed.FS

//go:embed all:assets
var everything embed.FS

func main() {
	data[0] = 'j'
	fmt.Printf("%d %q %q\n", early, text, data)
	for _, tree := range []embed.FS{visible, everything} {
		var paths []string
		err := fs.WalkDir(tree, ".", func(path string, _ fs.DirEntry, err error) error {
			paths = append(paths, path)
			return err
		})
		fmt.Println(paths, err)
	}
}
