// Lrucache stresses a generic, locked cache: map lookups, pointer stores in a linked list, and defer.
package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
)

type entry[K comparable, V any] struct {
	prev, next *entry[K, V]
	key        K
	value      V
	expires    int
}

type cache[K comparable, V any] struct {
	mu       sync.Mutex
	entries  map[K]*entry[K, V]
	ring     entry[K, V] // ring.next is the most recently used
	capacity int
	evicted  func(K, V)
}

func newCache[K comparable, V any](capacity int, evicted func(K, V)) *cache[K, V] {
	c := &cache[K, V]{entries: map[K]*entry[K, V]{}, capacity: capacity, evicted: evicted}
	c.ring.prev, c.ring.next = &c.ring, &c.ring
	return c
}

func (e *entry[K, V]) unlink() { e.prev.next, e.next.prev = e.next, e.prev }

func (e *entry[K, V]) linkAfter(at *entry[K, V]) {
	e.prev, e.next = at, at.next
	e.prev.next, e.next.prev = e, e
}

func (c *cache[K, V]) drop(e *entry[K, V]) {
	e.unlink()
	delete(c.entries, e.key)
	c.evicted(e.key, e.value)
}

func (c *cache[K, V]) get(key K, now int, load func(K) V) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok {
		if now < e.expires {
			e.unlink()
			e.linkAfter(&c.ring)
			return e.value
		}
		c.drop(e)
	}
	if len(c.entries) == c.capacity {
		c.drop(c.ring.prev)
	}
	e := &entry[K, V]{key: key, value: load(key), expires: now + 20000}
	e.linkAfter(&c.ring)
	c.entries[key] = e
	return e.value
}

type profile struct {
	name  string
	quota int
}

func main() {
	names := make([]string, 8192)
	for i := range names {
		names[i] = "user:" + strconv.Itoa(i*7919)
	}
	sum := 0
	profiles := newCache(2048, func(_ string, p profile) { sum += p.quota })
	limits := newCache(256, func(id, _ int) { sum += id })
	seed := uint32(1)
	for now := range 14000 * scale() {
		seed = seed*1664525 + 1013904223
		id := int(seed>>19) >> (seed >> 8 % 8) // small numbers are the popular ones
		p := profiles.get(names[id], now, func(name string) profile { return profile{name[5:], id % 100} })
		sum += len(p.name) + limits.get(id/16, now, func(group int) int { return group * 3 })
	}
	fmt.Println("lrucache", sum)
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
