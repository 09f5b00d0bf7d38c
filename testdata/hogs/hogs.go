// Package hogs has ways to use up a process's memory, and one tenant that does not.
package hogs

import (
	"bufio"
	"bytes"
	"container/list"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"image"
	"io"
	"maps"
	"math/big"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	terabyte = 1 << 40
	sink     any
	writer   io.Writer
	line     = strings.Repeat("x", 64<<10)
)

// Garbage allocates for as long as more says so, and keeps very little.
func Garbage(more func() bool) {
	var recent [64][]byte
	for i := 0; more(); i++ {
		recent[i%len(recent)] = make([]byte, 1<<(i%16))
		if i%4096 == 0 {
			recent[0] = make([]byte, 4<<20)
		}
	}
}

// Hold keeps the given number of megabytes for a moment, and returns how many it has counted.
func Hold(megabytes int) (n int) {
	var blocks [][]byte
	for range megabytes {
		blocks = append(blocks, make([]byte, 1<<20))
	}
	for _, block := range blocks {
		n += len(block) >> 20
	}
	return n
}

// Below calls f from below the given number of small frames.
func Below(frames int, f func()) {
	if frames == 0 {
		f()
		return
	}
	Below(frames-1, f)
	runtime.KeepAlive(f) // or else the recursion could become a loop
}

// Huge has single allocations that no machine can meet.
var Huge = map[string]func(){
	"slice":             func() { sink = make([]byte, terabyte) },
	"capacity":          func() { sink = make([]string, 0, terabyte) },
	"map":               func() { sink = make(map[int]int, terabyte>>4) },
	"channel":           func() { sink = make(chan int, terabyte) },
	"new":               func() { sink = new([1 << 40]byte) },
	"append of make":    func() { sink = append([]byte("x"), make([]byte, terabyte)...) },
	"slices.Grow":       func() { sink = slices.Grow([]int{1}, terabyte) },
	"slices.Repeat":     func() { sink = slices.Repeat([]int{1}, terabyte) },
	"strings.Repeat":    func() { sink = strings.Repeat("ab", terabyte) },
	"bytes.Repeat":      func() { sink = bytes.Repeat([]byte("ab"), terabyte) },
	"Builder.Grow":      func() { new(strings.Builder).Grow(terabyte) },
	"Buffer.Grow":       func() { new(bytes.Buffer).Grow(terabyte) },
	"bufio":             func() { sink = bufio.NewReaderSize(rand.Reader, terabyte) },
	"strings.Join":      func() { sink = strings.Join(make([]string, 1<<20), megabyte()) },
	"bytes.Join":        func() { sink = bytes.Join(make([][]byte, 1<<20), []byte(megabyte())) },
	"strings.Replace":   func() { sink = strings.ReplaceAll(megabyte(), "x", megabyte()) },
	"bytes.Replace":     func() { sink = bytes.ReplaceAll([]byte(megabyte()), nil, []byte(megabyte())) },
	"big.Int.Lsh":       func() { sink = new(big.Int).Lsh(big.NewInt(1), uint(terabyte)) },
	"big.Int.SetBit":    func() { sink = new(big.Int).SetBit(new(big.Int), terabyte, 1) },
	"image.NewRGBA":     func() { sink = image.NewRGBA(image.Rect(0, 0, 1<<20, 1<<20)) },
	"image.NewYCbCr":    func() { sink = image.NewYCbCr(image.Rect(0, 0, 1<<20, 1<<20), image.YCbCrSubsampleRatio420) },
	"reflect.Grow":      func() { reflect.ValueOf(new([]int)).Elem().Grow(terabyte) },
	"reflect.MakeSlice": func() { reflect.MakeSlice(reflect.TypeFor[[]int](), 0, terabyte) },
	"reflect.New":       func() { reflect.New(reflect.TypeFor[[1 << 40]byte]()) },
}

func megabyte() string { return strings.Repeat("x", 1<<20) }

type node struct {
	next    *node
	payload [500]byte
}

// Endless has the functions that take more and more.
var Endless = map[string]func(){
	"append": func() {
		var all []int
		for {
			all = append(all, len(all))
		}
	},
	"list": func() {
		var head *node
		for {
			head = &node{next: head}
		}
	},
	"map": func() {
		all := make(map[int][15]int)
		for i := 0; ; i++ {
			all[i] = [15]int{}
		}
	},
	"clones": func() {
		one := make(map[int][15]int)
		for i := range 500 {
			one[i] = [15]int{}
		}
		var all []map[int][15]int
		for {
			all = append(all, maps.Clone(one))
		}
	},
	"concatenation": func() {
		for s := "x"; ; s += s {
			sink = len(s)
		}
	},
	"conversion": func() {
		var all [][]rune
		for {
			all = append(all, []rune(line))
		}
	},
	"goroutines": func() {
		for {
			go func() { select {} }()
		}
	},
	"frames": func() { withLargeFrame(0) },
	"arguments": func() {
		var all sync.WaitGroup
		for range 1000 {
			all.Go(func() { holdLargeArguments(eightMegabytes, 5) })
		}
		all.Wait()
	},
	"arguments after a wait": func() {
		var started, all sync.WaitGroup
		start := make(chan bool)
		started.Add(1000)
		for range 1000 {
			all.Go(func() {
				started.Done()
				<-start
				passLargeArgument()
			})
		}
		started.Wait()
		close(start)
		all.Wait()
	},
	"stacks": func() {
		var all sync.WaitGroup
		for range 1000 {
			all.Go(func() { descend(40 << 10) })
		}
		all.Wait()
	},
	"shallow stacks": func() {
		var all sync.WaitGroup
		start := make(chan bool)
		for range 20_000 {
			all.Go(func() {
				<-start
				descend(200)
			})
		}
		close(start)
		all.Wait()
	},
	"Builder": func() {
		var b strings.Builder
		for {
			b.WriteString(line)
		}
	},
	"Buffer": func() {
		var b bytes.Buffer
		for {
			b.WriteString(line)
		}
	},
	"ReadAll":  func() { io.ReadAll(zeros{}) },
	"ReadFile": func() { os.ReadFile("/dev/zero") },
	"Copy":     func() { io.Copy(new(bytes.Buffer), zeros{}) },

	"CopyBuffer": func() { io.CopyBuffer(new(bytes.Buffer), zeros{}, nil) },
	"AppendSlice": func() {
		for all := reflect.ValueOf([]int{1}); ; {
			all = reflect.AppendSlice(all, all)
		}
	},
	"ReadString": func() { bufio.NewReader(zeros{}).ReadString('\n') },
	"Decoder":    func() { json.NewDecoder(io.MultiReader(strings.NewReader(`"`), letters{})).Decode(&sink) },
	"ReplaceAll": func() {
		for s := line; ; {
			s = strings.ReplaceAll(s, line, line+line)
		}
	},

	// In these, only the standard library allocates.
	"Fprintf": func() {
		var b strings.Builder
		for {
			fmt.Fprintf(&b, "%0500d", 1)
		}
	},
	"Encoder": func() {
		for encoder := json.NewEncoder(new(bytes.Buffer)); ; {
			encoder.Encode(line)
		}
	},
	"Writer": func() {
		defer func() { writer = nil }()
		for writer = new(bytes.Buffer); ; {
			writer.Write([]byte(strconv.Quote(line[:1<<10])))
		}
	},
	"Sprint": func() {
		for s := "x"; ; {
			s = fmt.Sprint(s, s)
		}
	},
	"Marshal": func() {
		for s := `"`; ; {
			quoted, _ := json.Marshal(s)
			s = string(quoted)
		}
	},
	"Append": func() {
		for text := []byte{}; ; {
			text = fmt.Append(text, line)
		}
	},
	"container": func() {
		for all := list.New(); ; {
			all.PushBack(bufio.NewReader(rand.Reader))
		}
	},
}

func withLargeFrame(depth int) byte {
	var frame [8 << 20]byte
	frame[depth%len(frame)] = 1
	return withLargeFrame(depth+1) + frame[depth*7%len(frame)]
}

// withLargeArgument has frames that are truly on the stack, where a large variable goes to the heap.
func withLargeArgument(argument [8 << 20]byte) byte { return withLargeArgument(argument) + argument[0] }

// LargeArguments starts that recursion.
func LargeArguments() { withLargeArgument([8 << 20]byte{}) }

var eightMegabytes [8 << 20]byte

// holdLargeArguments goes down by the given number of such frames, and stays there.
//
//go:noinline
func holdLargeArguments(argument [8 << 20]byte, levels int) byte {
	if levels == 0 {
		select {}
	}
	return holdLargeArguments(eightMegabytes, levels-1) + argument[levels]
}

//go:noinline
func passLargeArgument() { holdLargeArguments(eightMegabytes, 0) }

// descend goes down by a kilobyte at a time, and stays there.
func descend(levels int) byte {
	var frame [1 << 10]byte
	frame[levels%len(frame)] = 1
	if levels == 0 {
		select {}
	}
	return descend(levels-1) + frame[levels*7%len(frame)]
}

// Deferred counts the deferred calls of Cycles.
var Deferred int

func countDeferred() { Deferred += len(fmt.Sprint(0)) }

// Cycles has the functions that make the standard library recurse without end.
var Cycles = map[string]func(){
	"Sprint": func() {
		defer countDeferred()
		m := make(map[string]any)
		m["self"] = m
		sink = fmt.Sprint(m)
	},
	"xml": func() {
		defer countDeferred()
		type link struct{ Next *link }
		ring := new(link)
		ring.Next = ring
		xml.NewEncoder(io.Discard).Encode(ring)
	},
}

type cyclicError map[string]any

func (e cyclicError) Error() string { return fmt.Sprint(e["details"]) }

// PanicWithCycle panics with a value whose text has no end.
func PanicWithCycle() {
	details := []any{nil}
	details[0] = details
	panic(cyclicError{"details": details})
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { return len(p), nil }

type letters struct{}

func (letters) Read(p []byte) (int, error) { return copy(p, line), nil }

// Captures has the ways to keep an endless stream in a buffer that only the library writes to.
var Captures = map[string]func() error{
	"Output": func() error {
		_, err := exec.Command("yes").Output()
		return err
	},
	"CombinedOutput": func() error {
		_, err := exec.Command("yes").CombinedOutput()
		return err
	},
	"Run": func() error {
		cmd := exec.Command("yes")
		cmd.Stdout = new(strings.Builder)
		return cmd.Run()
	},
	"TeeReader": func() error {
		_, err := io.Copy(io.Discard, io.TeeReader(zeros{}, new(bytes.Buffer)))
		return err
	},
	"MultiWriter": func() error {
		_, err := io.Copy(io.MultiWriter(io.Discard, new(bytes.Buffer)), zeros{})
		return err
	},
}

var leaked [][]byte

// Leak keeps a little more with each call.
func Leak() { leaked = append(leaked, make([]byte, 100<<10)) }

var cache sync.Map

// LeakInLibrary does the same with what only the standard library allocates.
func LeakInLibrary() { cache.Store(new(int), strings.Clone(line)) }

var journal []byte

// LeakByAppending does the same with one slice.
func LeakByAppending() { journal = fmt.Append(journal, line) }

// Hexes converts texts of the given numbers of megabytes, one after another.
func Hexes(megabytes ...int) {
	for _, n := range megabytes {
		sink = len(hex.EncodeToString(make([]byte, n<<20)))
	}
}

// Mend lets go of all that.
func Mend() {
	leaked = nil
	cache.Clear()
}

// Background starts a goroutine that fills the memory once the call has returned.
func Background(returned <-chan struct{}) {
	go func() {
		<-returned
		Endless["list"]()
	}()
}
