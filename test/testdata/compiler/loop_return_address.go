// A loop's variable that only return statements share is allocated at the return, and not in each iteration.
//
//skip:stress moving the stack allocates
package main

import (
	"fmt"
	"slices"
	"testing"
)

type item struct {
	id   int
	name string
	tags [3]int
}

func (it *item) rename(name string) *item {
	it.name = name
	return it
}

var items = []item{{id: 1}, {id: 2}, {id: 3, name: "c", tags: [3]int{7, 8, 9}}, {id: 4}}

//go:noinline
func find(id int) *item {
	for _, it := range items {
		it.tags[0]++
		if it.id == id {
			return &it
		}
	}
	return nil
}

//go:noinline
func counter(from int) *int {
	for i := 0; ; i++ {
		if i == from {
			return &i
		}
	}
}

// Each way to share a variable, of which all the results must see the same one.
func several(id int) (*string, []int, func() item, *item) {
	for _, it := range items {
		switch {
		case it.id == -id:
			return nil, nil, nil, it.rename("negative")
		case it.id == id:
			return &it.name, it.tags[1:], func() item { it.id++; return it }, it.rename("found")
		}
	}
	return nil, nil, nil, nil
}

// The closure was made before the return, and must see what is stored through its result.
func capturedEarlier() (*int, func() int) {
	for i := range 3 {
		read := func() int { return i }
		if i == 2 {
			return &i, read
		}
	}
	return nil, nil
}

// The return statements of a literal are not those of the variable's function.
func pointers() (all []*int) {
	for i := range 3 {
		address := func() *int { return &i }
		*address() += 10
		all = append(all, address())
	}
	return all
}

func overFunction(id int) (outer *int, inner *item) {
	defer func() { inner.id *= 10 }()
	for round := range 3 {
		for it := range slices.Values(items) {
			if round == 1 && it.id == id {
				return &round, &it
			}
		}
	}
	return nil, nil
}

func declaredInBody(values ...any) *string {
	i := 0
again:
	switch v := values[i].(type) {
	case string:
		v += "!"
		return &v
	}
	i++
	goto again
}

var (
	foundItem *item
	foundInt  *int
)

func main() {
	found := find(3)
	found.id = 30
	fmt.Println(*found, items[2], find(9), *counter(5))

	name, tags, next, it := several(3)
	*name += "?"
	tags[0] = 80
	fmt.Println(next(), *it)
	_, _, _, it = several(-2)
	fmt.Println(*it)

	i, read := capturedEarlier()
	*i = 20
	fmt.Println(read())
	for _, p := range pointers() {
		fmt.Println(*p)
	}
	round, it := overFunction(2)
	fmt.Println(*round, *it, *declaredInBody(1, 2.5, "text"))

	fmt.Println(testing.AllocsPerRun(10, func() { foundItem = find(4) }))
	fmt.Println(testing.AllocsPerRun(10, func() { foundInt = counter(9) }))
}
