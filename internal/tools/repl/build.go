package repl

import (
	"context"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
)

// These names show in tracebacks.
const (
	// StatementFunc starts the names of the functions that have an input's statements.
	StatementFunc = "_input"
	// EntryFunc is the function that calls those.
	EntryFunc = "GraftEntry"
)

// A builder turns one input into type-checked packages. What it binds in the scope is
// for the later steps to see, and is rolled back at the end.
type builder struct {
	*Session
	ctx    context.Context
	input  span   // all of it
	script script // the items that no step has taken yet
	last   *item  // the item that ends the input

	comment      string // see Input.Comment
	mentionsLast bool   // some item has LastName in it

	address   bool // see Input.Address
	nameValue bool // see Input.NameValue
	allowType bool // the last item may be a type
	checkOnly bool // nothing is going to be compiled

	fragments    []*load.Fragment          // a package for each step, and then the entry's
	functions    []string                  // the functions that have the statements, in order
	entryObjects map[string]types.Object   // what the entry function refers to
	lastDefined  []string                  // the latest step's variables and imports, whose dependents the next step takes
	aliases      map[*types.Var]*types.Var // from a new variable to the earlier one whose memory it uses
	results      []Result                  // without their values
	operand      types.TypeAndValue        // of the last item, if it is an expression
	notes        []string
	record       *Record // nil unless the input asks for one
	declares     bool    // some step has a declaration or a dependent, and not only statements
}

func (s *Session) newBuilder(ctx context.Context, in Input) *builder {
	b := &builder{
		Session:      s,
		ctx:          ctx,
		input:        inputSpan(in),
		address:      in.Address,
		allowType:    in.Address,
		nameValue:    in.NameValue,
		comment:      in.Comment,
		entryObjects: make(map[string]types.Object),
		aliases:      make(map[*types.Var]*types.Var),
	}
	if in.Record {
		b.record = &Record{Continues: make(map[types.Object]types.Object)}
	}
	return b
}

func (b *builder) notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// checkSteps parses the input, and makes a package of each step.
func (b *builder) checkSteps() (err error) {
	b.script, err = parse(b.input)
	if err != nil {
		return err
	}
	if n := len(b.script.items); n > 0 {
		b.last = b.script.items[n-1]
		first := b.script.items[0]
		first.comment = b.comment + first.comment
	}
	b.mentionsLast = slices.ContainsFunc(b.script.items, func(it *item) bool { return it.mentions[LastName] })
	// If the last step defines a name that is in use, an empty step comes after it,
	// just for the dependents.
	for len(b.script.items) > 0 || slices.ContainsFunc(b.lastDefined, b.top.hasUsers) {
		st := b.script.nextStep(b.top)
		if err := b.checkStep(st); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) checkStep(st *step) error {
	d := &draft{
		builder:   b,
		step:      st,
		function:  StatementFunc,
		guessed:   make(map[string]string),
		searched:  make(map[string]bool),
		failed:    make(map[string]bool),
		wantShown: make(map[*item]bool),
		resultOf:  make(map[*item]int),
	}
	if n := len(b.functions); n > 0 {
		d.function += fmt.Sprint(n + 1)
	}
	if err := d.finish(); err != nil {
		return err
	}
	if b.record != nil {
		d.recordPieces()
	}
	d.noteTypeHome()
	d.bind()
	if st.decls != nil || len(d.fileKeys) > 1 {
		b.declares = true
	}
	b.fragments = append(b.fragments, d.Fragment)
	if st.stmts != nil {
		b.functions = append(b.functions, d.function)
		b.entryObjects[d.function] = d.Types.Scope().Lookup(d.function)
	}
	return nil
}

// checkEntry adds the package that the session calls into. It also refers to each
// variable that the input declares, so that one which is too large is refused now.
//
//	func GraftEntry(_show []func(...interface{}), _end func()) {
//		_ = &x
//		_input(_show, func() { _input2(_show, _end) })
//	}
//
// _end does nothing. It is the host's, since code that makes a func value cannot be freed.
func (b *builder) checkEntry() error {
	var text strings.Builder
	fmt.Fprintf(&text, "package main; %sfunc %s(_show []func(...interface{}), _end func()) {\n", b.input.lineDirective(), EntryFunc)
	for _, c := range b.top.log {
		if v := b.newVariable(c); v != nil {
			b.entryObjects[c.key] = v
			fmt.Fprintf(&text, "/*line %s*/_ = &%s\n", b.position(v.Pos()), c.key)
		}
	}
	calls := ""
	next := "_end"
	for _, name := range slices.Backward(b.functions) {
		calls = fmt.Sprintf("%s(_show, %s)", name, next)
		next = "func() {\n" + calls + "}"
	}
	text.WriteString(calls + "}")

	lookup := func(name string) types.Object { return b.entryObjects[name] }
	entry, err := b.loader.Check(b.ctx, []string{text.String()}, lookup)
	if err != nil {
		return err
	}
	b.fragments = append(b.fragments, entry)
	if entry.Mistakes != nil {
		// The input has declared one of the names that the generated code uses.
		return load.ErrorList{entry.Mistakes[0].Error}
	}
	return nil
}

// newVariable returns the variable that c binds, if it needs memory of its own and
// the entry function can name it. Otherwise it returns nil.
func (b *builder) newVariable(c change) *types.Var {
	isCurrent := c.new != nil && b.top.bindings[c.key] == c.new
	if !isCurrent || c.key == EntryFunc {
		return nil
	}
	v, ok := c.new.obj.(*types.Var)
	if !ok || !isOwn(v.Pkg()) || b.aliases[v] != nil {
		return nil
	}
	return v
}

// release takes the files of the input out of the file set, once nothing will ask for a position in them.
func (b *builder) release() {
	for _, f := range b.fragments {
		f.Release()
	}
}
