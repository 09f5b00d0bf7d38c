// Stackvm stresses a bytecode interpreter: a dense switch in a loop, over a stack held in a struct.
package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
)

type opcode uint8

const (
	push opcode = iota
	load
	store
	add
	mul
	div
	mod
	less
	equal
	jump
	jumpUnless
	call
	ret
	native
	halt
)

type instruction struct {
	op  opcode
	arg int32
}

type frame struct{ pc, base int }

type machine struct {
	stack   []int64
	frames  []frame
	natives []func(int64) int64
}

func (m *machine) push(v int64) { m.stack = append(m.stack, v) }

func (m *machine) pop() int64 {
	v := m.stack[len(m.stack)-1]
	m.stack = m.stack[:len(m.stack)-1]
	return v
}

func (m *machine) top() *int64 { return &m.stack[len(m.stack)-1] }

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (m *machine) run(code []instruction, fuel int) (int64, error) {
	for pc, base := 0, 0; fuel > 0; fuel-- {
		in := code[pc]
		pc++
		switch in.op {
		case push:
			m.push(int64(in.arg))
		case load:
			m.push(m.stack[base+int(in.arg)])
		case store:
			v := m.pop()
			m.stack[base+int(in.arg)] = v
		case add:
			y := m.pop()
			*m.top() += y
		case mul:
			y := m.pop()
			*m.top() *= y
		case div:
			y := m.pop()
			*m.top() /= y
		case mod:
			y := m.pop()
			*m.top() %= y
		case less:
			y, x := m.pop(), m.pop()
			m.push(truth(x < y))
		case equal:
			m.push(truth(m.pop() == m.pop()))
		case jump:
			pc = int(in.arg)
		case jumpUnless:
			if m.pop() == 0 {
				pc = int(in.arg)
			}
		case call:
			m.frames = append(m.frames, frame{pc, base})
			pc, base = int(in.arg), len(m.stack)-1
		case ret:
			m.stack[base] = *m.top()
			m.stack = m.stack[:base+1]
			caller := m.frames[len(m.frames)-1]
			m.frames, pc, base = m.frames[:len(m.frames)-1], caller.pc, caller.base
		case native:
			*m.top() = m.natives[in.arg](*m.top())
		case halt:
			return m.pop(), nil
		}
	}
	return 0, errors.New("out of fuel")
}

// collatz counts, in slot 1, the steps that take the number in slot 0 down to one.
var collatz = []instruction{
	{push, 0},
	1: {push, 1}, {load, 0}, {less, 0}, {jumpUnless, 13},
	{load, 0}, {call, 16}, {store, 0},
	{load, 1}, {push, 1}, {add, 0}, {store, 1}, {jump, 1},
	13: {load, 1}, {native, 0}, {halt, 0},
	16: {load, 0}, {push, 2}, {mod, 0}, {push, 0}, {equal, 0}, {jumpUnless, 26},
	{load, 0}, {push, 2}, {div, 0}, {ret, 0},
	26: {load, 0}, {push, 3}, {mul, 0}, {push, 1}, {add, 0}, {ret, 0},
}

func main() {
	longest, sum := int64(0), int64(0)
	m := &machine{natives: []func(int64) int64{func(n int64) int64 { longest = max(longest, n); return n }}}
	for n := range 900 * scale() {
		m.stack, m.frames = append(m.stack[:0], int64(n+1)), m.frames[:0]
		steps, err := m.run(collatz, 6000)
		if err != nil {
			steps = -1
		}
		sum += steps
	}
	fmt.Println("stackvm", sum, longest)
}

// scale returns the amount of work to do, in percent.
func scale() int {
	if len(os.Args) < 2 {
		return 100
	}
	n, err := strconv.Atoi(os.Args[1])
	if err != nil || n < 0 {
		fmt.Fprintln(os.Stderr, "scale must be a non-negative integer")
		os.Exit(2)
	}
	return n
}
