package guard

import (
	"flag"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/graftgo/graft/internal/process/goabi"
)

// A call through an interface takes its code from an itab, which has the host's own
// method and not the stand-in. So where the name and the type of the method are those
// of a diverted stand-in, compiled code passes the address through Divert.
//
// The call has no room for a closure, so these stand-ins must capture nothing.

// A diversionTable is what the compiler and Divert need to know of the diverted stand-ins.
type diversionTable struct {
	types map[string][]string // by a method's name, its types without the receiver
	code  map[uintptr]uintptr // from the code of each method to that of its stand-in

	// mayHave is set at the filterIndex of each key of code. It spares most calls the lookup.
	mayHave [1 << 12]bool

	methods map[reflect.Type]map[string]reflect.Value // the stand-ins that reflection can call, by receiver and name
}

// filterIndex returns the place of a function in diversionTable.mayHave.
func filterIndex(code uintptr) uintptr {
	const alignment = 16 // at least, of the start of a function
	return code / alignment % uintptr(len(diversionTable{}.mayHave))
}

// diversions is nil until it is needed, and after each Register.
var diversions atomic.Pointer[diversionTable]

func loadDiversions() *diversionTable {
	if table := diversions.Load(); table != nil {
		return table
	}
	return makeDiversions()
}

func makeDiversions() *diversionTable {
	table := &diversionTable{
		types:   make(map[string][]string),
		code:    make(map[uintptr]uintptr),
		methods: make(map[reflect.Type]map[string]reflect.Value),
	}
	for key, s := range funcStandIns {
		if s.diverted != nil {
			table.add(key[strings.LastIndexByte(key, '.')+1:], s)
		}
	}
	diversions.Store(table)
	return table
}

func (table *diversionTable) add(name string, s StandIn) {
	standIn := reflect.ValueOf(s.diverted)
	typ := standIn.Type()
	receiver := s.receiver
	if receiver == nil {
		receiver = typ.In(0)
		if table.methods[receiver] == nil {
			table.methods[receiver] = make(map[string]reflect.Value)
		}
		table.methods[receiver][name] = standIn
	}
	withoutReceiver := reflect.FuncOf(slices.Collect(typ.Ins())[1:], slices.Collect(typ.Outs()), typ.IsVariadic())
	table.types[name] = append(table.types[name], withoutReceiver.String())
	for _, m := range goabi.Methods(receiver) {
		if m.Name == name && !m.Pruned {
			table.code[m.Ifn] = standIn.Pointer()
			table.mayHave[filterIndex(m.Ifn)] = true
		}
	}
}

// Divert returns the code to call in place of what an itab has.
func Divert(code uintptr) uintptr {
	table := loadDiversions()
	if !table.mayHave[filterIndex(code)] {
		return code
	}
	if standIn, ok := table.code[code]; ok {
		return standIn
	}
	return code
}

func divertedGo(wg *sync.WaitGroup, fn func()) { Shared.waitGroupGo(wg, fn) }

func divertedParse(set *flag.FlagSet, args []string) error { return Caller().parseFlags(set, args) }
