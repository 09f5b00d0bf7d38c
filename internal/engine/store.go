package engine

import (
	"sync"
	"sync/atomic"

	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/object"
)

// A store is a cache as one build uses it. It is a load.Store. With no directory, or one
// that is unfit, it keeps nothing.
type store struct {
	open     func() (cache.Cache, bool) // not until it is needed, as a program of one package needs none
	hasGrown atomic.Bool
}

func newStore(dir string) *store {
	return &store{open: sync.OnceValues(func() (cache.Cache, bool) {
		if dir == "" {
			return cache.Cache{}, false
		}
		return cache.Open(dir)
	})}
}

// locate returns the cache, and the key that stands for key in this executable.
func (s *store) locate(key object.Key) (cache.Cache, cache.Key, bool) {
	c, ok := s.open()
	if !ok {
		return c, cache.Key{}, false
	}
	full, err := cache.NewKey("package\n" + string(key[:]))
	return c, full, err == nil
}

func (s *store) Get(key object.Key) ([]byte, bool) {
	c, full, ok := s.locate(key)
	if !ok {
		return nil, false
	}
	return c.Get(full)
}

func (s *store) Put(key object.Key, data []byte) {
	if c, full, ok := s.locate(key); ok {
		c.Put(full, data)
		s.hasGrown.Store(true)
	}
}

// trim ends a build.
func (s *store) trim() {
	if s.hasGrown.Swap(false) {
		c, _ := s.open()
		c.Trim()
	}
}
