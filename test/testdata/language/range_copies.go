// A range clause evaluates its operand once, copies an array, and assigns like any other assignment.
package main

import "fmt"

func main() {
	array := [3]int{1, 2, 3}
	for i, v := range array {
		array[2] = 10 + i
		fmt.Print(v, " ")
	}
	for i, v := range &array {
		array[2] = 20 + i
		fmt.Print(v, " ")
	}
	s := []int{1, 2}
	for _, v := range s {
		s = append(s, v)
	}
	fmt.Println(s)

	i, out := 2, []int{0, 0, 0}
	for i, out[i] = range []int{7, 8} {
	}
	fmt.Println(i, out)

	var boxed any
	for _, boxed = range "a\xffé" {
		fmt.Printf("%T %[1]x; ", boxed)
	}
	for n := range uint8(3) {
		n += 100
		fmt.Print(n, " ")
	}
	fmt.Println()
}
