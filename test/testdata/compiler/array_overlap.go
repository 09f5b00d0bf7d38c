// Arrays that are converted from slices may overlap in part, wherever their memory comes from.
package main

import "fmt"

type record struct {
	items [7]int
	name  string
}

//go:noinline
func parameter(a [7]int) [7]int {
	*(*[6]int)(a[1:]) = [6]int(a[:])
	return a
}

//go:noinline
func result() (a [7]int) {
	a = [7]int{1, 2, 3, 4, 5, 6, 7}
	*(*[6]int)(a[1:]) = *(*[6]int)(a[:])
	return
}

func main() {
	up := []int{1, 2, 3, 4, 5, 6, 7}
	*(*[6]int)(up[1:]) = [6]int(up)
	down := []int{1, 2, 3, 4, 5, 6, 7}
	*(*[6]int)(down) = [6]int(down[1:])
	fmt.Println(up, down)

	r := record{items: [7]int{1, 2, 3, 4, 5, 6, 7}}
	*(*[5]int)(r.items[2:]) = [5]int(r.items[:])
	fmt.Println(r, parameter([7]int{1, 2, 3, 4, 5, 6, 7}), result())

	words := []string{"a", "b", "c", "d", "e"}
	*(*[4]string)(words[1:]) = [4]string(words)
	fmt.Println(words[0], words[1], words[2], words[3], words[4])

	long := make([]byte, 600)
	for i := range long {
		long[i] = byte(i)
	}
	*(*[599]byte)(long[1:]) = [599]byte(long)
	fmt.Println(long[15], long[16], long[17], long[599])
}
