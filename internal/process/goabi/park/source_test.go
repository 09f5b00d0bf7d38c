//go:build amd64 || arm64

package park

import (
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// source has the declarations of the standard library, checked from the source in $GOROOT.
type source struct {
	*testing.T
	importer types.Importer
}

var sizes = types.SizesFor("gc", runtime.GOARCH)

func (s source) lookup(name string) types.Object {
	s.Helper()
	path, name, _ := strings.Cut(name, ".")
	pkg, err := s.importer.Import(path)
	if err != nil {
		s.Fatal(err)
	}
	obj := pkg.Scope().Lookup(name)
	if obj == nil {
		s.Fatalf("there is no %s.%s", path, name)
	}
	return obj
}

// offsets returns the offset of each field of a struct, by its name in lower case.
func (s source) offsets(name string) map[string]int64 {
	fields := slices.Collect(s.lookup(name).Type().Underlying().(*types.Struct).Fields())
	offsets := make(map[string]int64)
	for i, offset := range sizes.Offsetsof(fields) {
		offsets[strings.ToLower(fields[i].Name())] = offset
	}
	return offsets
}

func TestMirrorsAgreeWithTheSource(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("reading the runtime's source takes a toolchain and some seconds")
	}
	s := source{t, importer.ForCompiler(token.NewFileSet(), "source", nil)}

	for name, mirror := range map[string]reflect.Type{
		"runtime.sudog":             reflect.TypeFor[sudog](),
		"runtime.maybeTraceablePtr": reflect.TypeFor[traceable](),
		"runtime.mutex":             reflect.TypeFor[runtimeLock](),
		"runtime.hchan":             reflect.TypeFor[hchan](),
		"runtime.waitq":             reflect.TypeFor[waitq](),
		"runtime.semaRoot":          reflect.TypeFor[semaRoot](),
		"runtime.notifyList":        reflect.TypeFor[notifyList](),
		"internal/sync.Mutex":       reflect.TypeFor[Mutex](),
		"sync.RWMutex":              reflect.TypeFor[RWMutex](),
		"sync.WaitGroup":            reflect.TypeFor[WaitGroup](),
		"sync.Cond":                 reflect.TypeFor[Cond](),
		"sync.Once":                 reflect.TypeFor[Once](),
	} {
		offsets := s.offsets(name)
		for f := range mirror.Fields() {
			want, known := offsets[strings.ToLower(f.Name)]
			if f.Name != "_" && (!known || want != int64(f.Offset)) {
				t.Errorf("%s.%s is not at %d; the offsets are %v", name, f.Name, f.Offset, offsets)
			}
		}
	}

	g := s.offsets("runtime.g")
	if got, want := [3]int64{gParam, gWaiting, gSelectDone}, [3]int64{g["param"], g["waiting"], g["selectdone"]}; got != want {
		t.Errorf("the fields of g are at %v, not %v", want, got)
	}
	if size := sizes.Sizeof(s.lookup("runtime.semtable").Type()); size != int64(semTabSize*cacheLine()) {
		t.Errorf("semtable has %d bytes", size)
	}

	for name, ours := range map[string]int64{
		"internal/sync.mutexLocked":           mutexLocked,
		"internal/sync.mutexWoken":            mutexWoken,
		"internal/sync.mutexStarving":         mutexStarving,
		"internal/sync.mutexWaiterShift":      mutexWaiterShift,
		"internal/sync.starvationThresholdNs": int64(starvesAfter),
		"sync.rwmutexMaxReaders":              maxReaders,
		"sync.waitGroupBubbleFlag":            inBubble,
		"runtime.semTabSize":                  semTabSize,
	} {
		theirs := s.lookup(name).(*types.Const).Val()
		if constant.Compare(theirs, token.NEQ, constant.MakeInt64(ours)) {
			t.Errorf("%s is %v, not %d", name, theirs, ours)
		}
	}

	for name, want := range map[string]string{
		"runtime.goready":                       "func(gp *runtime.g, traceskip int)",
		"runtime.lock2":                         "func(l *runtime.mutex)",
		"runtime.unlock2":                       "func(l *runtime.mutex)",
		"runtime.sync_runtime_canSpin":          "func(i int) bool",
		"runtime.notifyListAdd":                 "func(l *runtime.notifyList) uint32",
		"runtime.notifyListWait":                "func(l *runtime.notifyList, t uint32)",
		"internal/sync.runtime_SemacquireMutex": "func(s *uint32, lifo bool, skipframes int)",
		"sync.runtime_SemacquireRWMutexR":       "func(s *uint32, lifo bool, skipframes int)",
		"sync.runtime_SemacquireRWMutex":        "func(s *uint32, lifo bool, skipframes int)",
		"sync.runtime_SemacquireWaitGroup":      "func(s *uint32, synctestDurable bool)",
		"sync.runtime_Semrelease":               "func(s *uint32, handoff bool, skipframes int)",
	} {
		if got := s.lookup(name).Type().String(); got != want {
			t.Errorf("%s is a %s", name, got)
		}
	}
	root := s.lookup("runtime.semaRoot")
	dequeue, _, _ := types.LookupFieldOrMethod(root.Type(), true, root.Pkg(), "dequeue")
	if got := dequeue.Type().String(); got != "func(addr *uint32) (found *runtime.sudog, now int64, tailtime int64)" {
		t.Errorf("dequeue is a %s", got)
	}
}
