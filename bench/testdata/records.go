// Records decodes a stream of small binary records through a cursor: short methods on a
// pointer, and results that say whether they succeeded.
package main

import "fmt"

type cursor struct {
	data []byte
	at   int
}

func (c *cursor) next() (byte, bool) {
	if c.at >= len(c.data) {
		return 0, false
	}
	c.at++
	return c.data[c.at-1], true
}

func (c *cursor) pair() (int, bool) {
	hi, ok := c.next()
	if !ok {
		return 0, false
	}
	lo, ok := c.next()
	return int(hi)<<8 | int(lo), ok
}

type record struct{ kind, id, size, flags, weight, end int }

func decode(data []byte, out []record) (n int) {
	c := &cursor{data: data}
	for ; n < len(out); n++ {
		kind, ok := c.next()
		if !ok {
			break
		}
		id, ok := c.pair()
		if !ok {
			break
		}
		size, ok := c.pair()
		if !ok {
			break
		}
		out[n] = record{int(kind & 15), id, size, int(kind >> 4), id + size, c.at}
	}
	return n
}

func main() {
	data, out := make([]byte, 2003), make([]record, 512)
	for i := range data {
		data[i] = byte(i * i >> 3)
	}
	sum := 0
	for round := range 250_000 {
		data[round%len(data)]++
		r := out[round%decode(data, out)]
		sum += r.kind + r.weight + r.flags + r.end
	}
	fmt.Println(sum)
}
