package asm

import "strconv"

// A function is a Func that is being read.
type function struct {
	Func
	text      *Text           // nil if the TEXT line has a mistake
	stackMaps []stackMapIndex // in order of statement
}

// A stackMapIndex is a PCDATA that selects a stack map.
type stackMapIndex struct {
	statement int
	index     int32
}

// current returns the function that what, at pos, belongs to.
func (p *parser) current(pos Pos, what string) *function {
	if p.function == nil {
		pos.Failf("%s comes before the first TEXT", what)
	}
	return p.function
}

// beginFunction reads TEXT name(SB), flags, $frame-args.
func (p *parser) beginFunction(s Statement) {
	f := &function{Func: Func{Pos: s.Pos, Labels: make(map[string]int)}}
	p.function = f
	wantOperands(s, 2, 3, "name(SB), [flags,] $framesize[-argsize]")
	f.Symbol = s.Operands[0].definedSymbol()
	f.Flags = flagsOf(s)

	sizes := &s.Operands[len(s.Operands)-1]
	sizes.Expect("$")
	if sizes.Accept("-") {
		f.FrameSize = -sizes.size("frame")
	} else {
		f.FrameSize = sizes.size("frame")
	}
	argSize := int64(ArgSizeUnknown)
	if sizes.Accept("-") {
		argSize = sizes.size("argument")
	}
	sizes.Done()

	if earlier := p.texts[f.Symbol]; earlier != nil {
		s.Failf("%s is already defined at line %d", f.Symbol, earlier.Pos.Line)
	}
	f.text = &Text{Pos: s.Pos, Symbol: f.Symbol, Flags: f.Flags, ArgSize: int32(argSize)}
	p.texts[f.Symbol] = f.text
}

// size reads one of the two sizes of a TEXT line. It cannot be an expression,
// because a minus sign stands between them.
func (o *Operand) size(of string) int64 {
	t := o.Next()
	size, err := strconv.ParseInt(t.Text, 0, 31)
	if t.Kind != Int || err != nil {
		o.Failf("the %s size must be a number below 1 GB, not %s", of, t)
	}
	return size
}

func (f *function) label(pos Pos, name string) {
	if _, defined := f.Labels[name]; defined {
		pos.Failf("label %s is already defined", name)
	}
	f.Labels[name] = len(f.Body)
}

// pcdata reads PCDATA $table, $value. Only the choice of stack map matters: the
// runtime never preempts assembly, and nothing in it is inlined.
func (f *function) pcdata(s Statement) {
	wantOperands(s, 2, 2, "$table, $value")
	table := s.Operands[0].immediate()
	value := s.Operands[1].immediate()
	if table == pcdataStackMap {
		f.stackMaps = append(f.stackMaps, stackMapIndex{statement: len(f.Body), index: int32(value)})
	}
	f.Body = append(f.Body, Statement{Pos: s.Pos, Op: "NOP"})
}

// funcdata reads FUNCDATA $table, name(SB).
func (f *function) funcdata(s Statement) {
	wantOperands(s, 2, 2, "$table, name(SB)")
	table := s.Operands[0].immediate()
	s.Operands[1].Accept("$")
	sym := s.Operands[1].definedSymbol()
	f.Body = append(f.Body, Statement{Pos: s.Pos, Op: "NOP"})
	switch {
	case f.text == nil:
	case table == funcdataArgs:
		f.text.ArgMaps = sym
	case table == funcdataLocals:
		f.text.LocalMaps = sym
	}
}

// endFunction encodes the function that has been read, if there is one.
func (p *parser) endFunction() {
	f := p.function
	if f == nil || f.text == nil {
		return
	}
	p.function = nil
	for _, at := range f.Labels {
		// A label at the very end still needs a statement to stand at.
		if at == len(f.Body) {
			f.Body = append(f.Body, Statement{Pos: f.Pos, Op: "NOP"})
			break
		}
	}
	p.attempt(func() {
		f.text.Code = *p.cfg.ISA.Assemble(&f.Func)
		f.describe()
		p.object.Texts = append(p.object.Texts, f.text)
	})
}

// describe turns what is known about each statement into tables over the code.
func (f *function) describe() {
	t := f.text
	t.Lines = append(make([]Line, 0, len(f.Body)+2), Line{PC: 0, Pos: f.Pos})
	for i, s := range f.Body {
		if s.Pos != t.Lines[len(t.Lines)-1].Pos {
			t.Lines = append(t.Lines, Line{PC: t.Starts[i], Pos: s.Pos})
		}
	}
	t.Lines = append(t.Lines, Line{PC: t.Tail, Pos: f.Pos})

	for _, m := range f.stackMaps {
		t.StackMaps = append(t.StackMaps, PCValue{PC: t.Starts[m.statement], Value: m.index})
	}
	if t.StackMaps != nil {
		// The results are not yet valid while morestack runs.
		t.StackMaps = append(t.StackMaps, PCValue{PC: t.Tail, Value: 0})
	}
}
