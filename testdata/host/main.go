// Host embeds Graft and puts it through its paces. The tests copy it to a module
// of its own and build it in many ways.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"strings"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std/base"
)

const source = `package plug

import (
	"fmt"
	"sync"
)

type tree struct{ left, right *tree }

func (t *tree) String() string { return fmt.Sprint("tree of ", t.size()) }

func (t *tree) size() int {
	if t == nil {
		return 0
	}
	return 1 + t.left.size() + t.right.size()
}

func grow(depth int, collect func()) *tree {
	if depth == 0 {
		return nil
	}
	if depth == 8 {
		collect()
	}
	return &tree{grow(depth-1, collect), grow(depth-1, collect)}
}

func Grow(collect func()) fmt.Stringer {
	var wg sync.WaitGroup
	var t tree
	wg.Go(func() { t.left = grow(10, collect) })
	wg.Go(func() { t.right = grow(10, collect) })
	wg.Wait()
	return &t
}

func Crash(p *int) { *p = 1 }

func Spin() {
	for {
	}
}
`

// others is what else this build has linked, and uses between loads.
var others = func(callback func()) { callback() }

func main() {
	eng := must(graft.New(graft.Config{Imports: base.Packages()}))
	for range 2 {
		pkg := must(eng.Load(context.Background(), fstest.MapFS{"plug/plug.go": {Data: []byte(source)}}, "plug"))
		others(func() { exercise(eng, pkg) })
		pkg.Close(context.Background())
	}
	fmt.Println("ok")
}

func exercise(eng *graft.Engine, pkg *graft.Package) {
	grow := must(graft.Lookup[func(func()) fmt.Stringer](pkg, "Grow"))
	if got := grow(runtime.GC).String(); got != "tree of 2047" {
		log.Fatal(got)
	}

	crash := must(graft.Lookup[func(*int)](pkg, "Crash"))
	err := eng.Do(context.Background(), func() { crash(nil) })
	if p, ok := errors.AsType[*graft.PanicError](err); !ok || !strings.Contains(string(p.Stack), "plug/plug.go:38") {
		log.Fatalf("Crash: %#v", err)
	}

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Millisecond)
	defer cancel()
	if err := eng.Do(ctx, must(graft.Lookup[func()](pkg, "Spin"))); !errors.Is(err, context.DeadlineExceeded) {
		log.Fatal("Spin: ", err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
