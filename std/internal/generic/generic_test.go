package generic_test

import (
	"cmp"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"maps"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"
	"unique"
	"unsafe"
	"weak"

	ourcmp "github.com/graftgo/graft/std/internal/generic/cmp"
	ourhkdf "github.com/graftgo/graft/std/internal/generic/crypto/hkdf"
	ourpbkdf2 "github.com/graftgo/graft/std/internal/generic/crypto/pbkdf2"
	oursql "github.com/graftgo/graft/std/internal/generic/database/sql"
	ourerrors "github.com/graftgo/graft/std/internal/generic/errors"
	ourmaphash "github.com/graftgo/graft/std/internal/generic/hash/maphash"
	ouriter "github.com/graftgo/graft/std/internal/generic/iter"
	ourmaps "github.com/graftgo/graft/std/internal/generic/maps"
	ourrand "github.com/graftgo/graft/std/internal/generic/math/rand/v2"
	ourreflect "github.com/graftgo/graft/std/internal/generic/reflect"
	ourruntime "github.com/graftgo/graft/std/internal/generic/runtime"
	oursync "github.com/graftgo/graft/std/internal/generic/sync"
	ouratomic "github.com/graftgo/graft/std/internal/generic/sync/atomic"
	ourunique "github.com/graftgo/graft/std/internal/generic/unique"
	ourweak "github.com/graftgo/graft/std/internal/generic/weak"
)

func show(values ...any) string { return fmt.Sprintln(values...) }

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return
}

// collected reports whether done becomes true after some collections.
func collected(done func() bool) bool {
	for range 500 {
		if runtime.GC(); done() {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

func TestCmp(t *testing.T) {
	values := []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0, 1}
	for _, x := range values {
		for _, y := range values {
			same(t, show(ourcmp.Compare(x, y), ourcmp.Less(x, y), ourcmp.Or(x, y)), show(cmp.Compare(x, y), cmp.Less(x, y), cmp.Or(x, y)))
		}
	}
}

func TestMaps(t *testing.T) {
	m := map[string]int{"a": 1, "b": 2, "c": 3}
	clone := ourmaps.Clone(m)
	same(t, show(ourmaps.Equal(m, clone), ourmaps.Clone(map[int]int(nil)) == nil), show(true, true))
	ourmaps.DeleteFunc(clone, func(_ string, v int) bool { return v == 2 })
	clone["d"] = 0
	same(t, show(clone, ourmaps.Equal(clone, m)), show(map[string]int{"a": 1, "c": 3, "d": 0}, false))
	same(t, show(ourmaps.Collect(ourmaps.All(m)), slices.Sorted(ourmaps.Keys(m)), slices.Sorted(ourmaps.Values(m))),
		show(m, slices.Sorted(maps.Keys(m)), slices.Sorted(maps.Values(m))))
}

func TestPull(t *testing.T) {
	next, stop := ouriter.Pull(ouriter.Seq[int](slices.Values([]int{1, 2})))
	same(t, show(next())+show(next())+show(next()), "1 true\n2 true\n0 false\n")
	stop()

	next2, stop := ouriter.Pull2(ouriter.Seq2[int, string](slices.All([]string{"a", "b"})))
	first := show(next2())
	stop()
	same(t, first+show(next2()), "0 a true\n0  false\n")

	next, _ = ouriter.Pull(func(func(int) bool) { panic("inside") })
	same(t, panicOf(func() { next() }), "inside")
}

type disguised struct{ error }

func (disguised) As(target any) bool {
	p, ok := target.(**fs.PathError)
	if ok {
		*p = &fs.PathError{Op: "disguised", Err: io.EOF}
	}
	return ok
}

func TestAsType(t *testing.T) {
	found := &fs.PathError{Op: "open", Err: io.EOF}
	for _, err := range []error{nil, io.EOF, found, disguised{}, fmt.Errorf("%w", errors.Join(io.EOF, fmt.Errorf("%w", found), disguised{io.EOF}))} {
		same(t, show(ourerrors.AsType[*fs.PathError](err)), show(errors.AsType[*fs.PathError](err)))
	}
}

func TestReflect(t *testing.T) {
	same(t, show(ourreflect.TypeFor[error](), ourreflect.TypeFor[[]int]()), "error []int\n")
	s := reflect.ValueOf(&struct {
		N      int
		E, Nil error
		hidden int
	}{N: 1, E: io.EOF, hidden: 2}).Elem()
	for _, v := range []reflect.Value{s.Field(0), s.Field(1), s.Field(2), reflect.ValueOf(3)} {
		same(t, show(ourreflect.TypeAssert[int](v)), show(reflect.TypeAssert[int](v)))
		same(t, show(ourreflect.TypeAssert[error](v)), show(reflect.TypeAssert[error](v)))
	}
	for _, v := range []reflect.Value{{}, s.Field(3)} {
		same(t, panicOf(func() { ourreflect.TypeAssert[int](v) }), panicOf(func() { reflect.TypeAssert[int](v) }))
	}
}

func TestOnce(t *testing.T) {
	calls := 0
	one := oursync.OnceValue(func() int { calls++; return 7 })
	two := oursync.OnceValues(func() (int, string) { calls++; return 8, "x" })
	bad := oursync.OnceValue(func() int { calls++; panic("bad") })
	for range 2 {
		same(t, show(one())+show(two())+panicOf(func() { bad() }), "7\n8 x\nbad")
	}
	same(t, show(calls), show(3))
}

func TestAtomicPointer(t *testing.T) {
	var p ouratomic.Pointer[int]
	a, b := new(int), new(int)
	p.Store(a)
	same(t, show(p.CompareAndSwap(b, b), p.CompareAndSwap(a, b), p.Swap(a) == b, p.Load() == a), show(false, true, true, true))
}

func TestWeak(t *testing.T) {
	p := new([4]int)
	ours, real := ourweak.Make(p), weak.Make(p)
	if *(*weak.Pointer[[4]int])(unsafe.Pointer(&ours)) != real || ours.Value() != p || ourweak.Make[int](nil).Value() != nil {
		t.Error("a weak pointer is not the real one")
	}
	if !collected(func() bool { return ours.Value() == nil }) {
		t.Error("a weak pointer keeps its object")
	}
}

func TestUnique(t *testing.T) {
	type point struct{ x, y float64 }
	h := ourunique.Make(point{1, 2})
	runtime.GC()
	nan := point{x: math.NaN()}
	nanHandle, empty := ourunique.Make(nan), ourunique.Make(struct{}{})
	same(t, show(h == ourunique.Make(point{1, 2}), h == ourunique.Make(point{2, 1}), h.Value()), show(true, false, point{1, 2}))
	same(t, show(nanHandle == ourunique.Make(nan), empty == ourunique.Make(struct{}{})), show(false, true))
	same(t, show(ourunique.Make(1).Value(), ourunique.Make[any](1).Value()), show(1, 1))

	if s := ourunique.Make("s"); *(*unique.Handle[string])(unsafe.Pointer(&s)) != unique.Make("s") {
		t.Error("a handle of a string is not the real one")
	}

	p := new([4]int)
	w := weak.Make(p)
	ourunique.Make(p)
	if !collected(func() bool { return w.Value() == nil }) {
		t.Error("the table keeps a value that has no handle")
	}
}

func TestAddCleanup(t *testing.T) {
	ran := make(chan string, 1)
	ourruntime.AddCleanup(new([4]int), func(s string) { ran <- s }, "arg")
	if !collected(func() bool { return len(ran) == 1 }) {
		t.Fatal("the cleanup did not run")
	}
	same(t, <-ran, "arg")
	for _, p := range []*int{nil, new(int)} {
		same(t, panicOf(func() { ourruntime.AddCleanup(p, func(*int) {}, p) }), panicOf(func() { runtime.AddCleanup(p, func(*int) {}, p) }))
	}
}

func TestMaphash(t *testing.T) {
	seed := maphash.MakeSeed()
	same(t, show(ourmaphash.Comparable(seed, "s"), ourmaphash.Comparable(seed, 1)), show(maphash.Comparable(seed, "s"), maphash.Comparable(seed, 1)))
	sums := func(v [2]string) string {
		var h maphash.Hash
		h.SetSeed(seed)
		ourmaphash.WriteComparable(&h, v)
		return show(h.Sum64(), ourmaphash.Comparable(seed, v))
	}
	if a := sums([2]string{"1", "2"}); a != sums([2]string{fmt.Sprint(1), "2"}) || a == sums([2]string{"2", "1"}) {
		t.Error("hashes do not follow equality")
	}
}

func TestRandN(t *testing.T) {
	for range 100 {
		if n := ourrand.N(int8(3)); n < 0 || n >= 3 {
			t.Fatalf("N(3) = %d", n)
		}
	}
	same(t, panicOf(func() { ourrand.N(0) }), "invalid argument to N")
}

func TestNull(t *testing.T) {
	var ours oursql.Null[int16]
	var real sql.Null[int16]
	for _, src := range []any{"12", nil, "bad", int64(1 << 20), []byte("7")} {
		gotErr, wantErr := ours.Scan(src), real.Scan(src)
		same(t, show(gotErr, ours)+show(ours.Value()), show(wantErr, real)+show(real.Value()))
	}
}

func TestKeyDerivation(t *testing.T) {
	secret, salt := []byte("secret"), []byte("salt")
	same(t, show(ourhkdf.Key(sha256.New, secret, salt, "i", 9)), show(hkdf.Key(sha256.New, secret, salt, "i", 9)))
	same(t, show(ourhkdf.Extract(sha256.New, secret, salt)), show(hkdf.Extract(sha256.New, secret, salt)))
	same(t, show(ourhkdf.Expand(sha256.New, secret, "i", 9)), show(hkdf.Expand(sha256.New, secret, "i", 9)))
	same(t, show(ourpbkdf2.Key(sha256.New, "p", salt, 2, 9)), show(pbkdf2.Key(sha256.New, "p", salt, 2, 9)))
}
