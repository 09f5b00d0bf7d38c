// An item of append is copied before the slice changes, even if the slice is a part of it.
package main

import "fmt"

type doc struct {
	title, body, author string
	version             int
	history             []doc
}

func (d *doc) save() { d.history = append(d.history, *d) }

type tree [2][]tree

type node struct {
	pad  [4]int
	kids []node
}

var (
	global node
	alias  = &global
)

func main() {
	d := &doc{}
	for range 4 { // the last has room, and changes only the length
		d.save()
	}
	for _, old := range d.history {
		fmt.Println(len(old.history))
	}

	global.kids = append(global.kids, *alias)
	fmt.Println(len(global.kids[0].kids))

	var local node
	self := &local
	local.kids = append(local.kids, *self)
	local.kids = append(local.kids, *self, *self)
	fmt.Println(len(local.kids[0].kids), len(local.kids[2].kids))

	t := new(tree)
	p := &t[1]
	*p = append(*p, *t)
	fmt.Println(len(t[1][0][1]))

	list := make([]node, 1)
	list[0].kids = append(list[0].kids, list[0])
	fmt.Println(len(list[0].kids[0].kids))
}
