package graft_test

import (
	"context"
	"fmt"
	"log"
	"reflect"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std"
)

func Example() {
	const src = `package greeter; import "fmt"; func Greet(who string) { fmt.Println("Hello,", who) }`
	eng, err := graft.New(graft.Config{Imports: std.All()})
	check(err)
	defer eng.Close()
	pkg, err := eng.Load(context.Background(), fstest.MapFS{"greeter.go": {Data: []byte(src)}}, ".")
	check(err)
	greet, err := graft.Lookup[func(string)](pkg, "Greet")
	check(err)
	greet("gopher")
	// Output: Hello, gopher
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

type Order struct{ Total int }

func ExampleExport() {
	const src = `package rules

import "example.com/shop"

func Discount(o *shop.Order) {
	if o.Total > shop.Threshold {
		o.Total -= 10
		shop.Log("discount given")
	}
}`
	threshold := 100
	eng, err := graft.New(graft.Config{Imports: []*host.Package{
		graft.Export("example.com/shop", map[string]any{
			"Log":       func(msg string) { fmt.Println(msg) },
			"Threshold": &threshold,
			"Order":     reflect.TypeFor[Order](),
		}),
	}})
	check(err)
	defer eng.Close()
	pkg, err := eng.Load(context.Background(), fstest.MapFS{"rules/rules.go": {Data: []byte(src)}}, "rules")
	check(err)
	discount, err := graft.Lookup[func(*Order)](pkg, "Discount")
	check(err)

	order := Order{Total: 120}
	discount(&order)
	fmt.Println(order.Total)
	// Output:
	// discount given
	// 110
}

func ExampleEngine_Do() {
	const src = `package faulty

import "os"

func Spin()  { for {} }
func Exit()  { os.Exit(3) }
func Panic() { var m map[int]int; m[0]++ }`
	eng, err := graft.New(graft.Config{Imports: std.All()})
	check(err)
	defer eng.Close()
	pkg, err := eng.Load(context.Background(), fstest.MapFS{"faulty.go": {Data: []byte(src)}}, ".")
	check(err)

	for _, name := range []string{"Exit", "Panic"} {
		fn, err := graft.Lookup[func()](pkg, name)
		check(err)
		fmt.Println(eng.Do(context.Background(), fn))
	}

	spin, err := graft.Lookup[func()](pkg, "Spin")
	check(err)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	fmt.Println(eng.Do(ctx, spin))
	// Output:
	// exit status 3
	// panic: assignment to entry in nil map
	// context deadline exceeded
}

func ExampleProgram_Start() {
	const src = `package counter

import ("fmt"; "os")

var calls int

func Count() { calls++; fmt.Println(os.Args[0], calls) }`
	eng, err := graft.New(graft.Config{Imports: std.All()})
	check(err)
	defer eng.Close()
	prog, err := eng.Compile(context.Background(), fstest.MapFS{"counter.go": {Data: []byte(src)}}, ".")
	check(err)
	for _, symbol := range prog.Uses() {
		fmt.Println("uses", symbol.Name)
	}

	for _, tenant := range []string{"acme", "initech"} {
		pkg, err := prog.Start(context.Background(), graft.Options{Args: []string{tenant}})
		check(err)
		count, err := graft.Lookup[func()](pkg, "Count")
		check(err)
		count()
	}
	// Output:
	// uses fmt.Println
	// uses os.Args
	// acme 1
	// initech 1
}
