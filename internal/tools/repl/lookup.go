package repl

// This file answers the console's questions about what is declared.

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/load"
)

// Variables returns the names of the variables that inputs have declared, sorted.
func (s *Session) Variables() (names []string) {
	s.locked(func() {
		for name, b := range s.top.bindings {
			if v, ok := b.obj.(*types.Var); ok && isOwn(v.Pkg()) && !b.isLast {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return names
}

// Reopen makes later imports follow the go.mod of dir, as it is now. The packages at some paths
// will be imported on first use. It returns the modules that are in use, and so stay, at other versions than go.mod's.
func (s *Session) Reopen(ctx context.Context, dir string, paths []string) (outdated []module.Version) {
	s.locked(func() {
		outdated = s.loader.Reopen(ctx, dir)
		s.packages.fetched = append(s.packages.fetched, paths...)
		s.packages.module = nil
	})
	return outdated
}

// Findings are what Go would object to in a file.
type Findings struct {
	Mistakes load.ErrorList
	Unused   []int // the offsets of the variables and labels that are declared and not used
}

// CheckFile type-checks a file that stands apart from the session.
func (s *Session) CheckFile(ctx context.Context, text string) (found Findings, err error) {
	err = s.exclusive(ctx, func() error {
		f, err := s.loader.Check(ctx, []string{text}, func(string) types.Object { return nil })
		if err != nil {
			return err
		}
		defer f.Release()
		for _, m := range f.Mistakes {
			found.Mistakes = append(found.Mistakes, m.Error)
		}
		for _, pos := range f.Unused {
			found.Unused = append(found.Unused, int(pos-f.Files[0].FileStart))
		}
		return nil
	})
	return found, err
}

// BuiltinPath is the package in which Go documents the names that the language declares.
const BuiltinPath = "builtin"

// A Subject is something that may have documentation, and says where to look for that.
type Subject struct {
	Path   string // of its package; "" for what an input declares
	Name   string // at the package's top level; "" for the package itself
	Member string // a field or method of the type Name, or ""

	// At most one of these two is set.
	Dir    string // has the files of its package
	Source string // its declaration in an input, with the comment

	// These come from its type alone.
	Signature string
	Contents  []string // the methods of a type, or the declarations of a package
}

// Lookup finds what an input refers to: a package, by name or by path, something
// declared in one, a field or a method. Any other expression stands for its type. It runs nothing.
func (s *Session) Lookup(ctx context.Context, in Input) (subject Subject, err error) {
	err = s.exclusive(ctx, func() error {
		var err error
		subject, err = s.lookup(ctx, in)
		return err
	})
	return subject, err
}

func (s *Session) lookup(ctx context.Context, in Input) (Subject, error) {
	text := strings.Trim(strings.TrimSpace(in.Text), `"`)
	first, rest, _ := strings.Cut(text, ".")
	selected := strings.FieldsFunc(rest, func(r rune) bool { return r == '.' })
	onlyNames := !slices.ContainsFunc(selected, func(name string) bool { return !token.IsIdentifier(name) })

	// Names are looked up and not checked, as generic functions and types are no expressions.
	if obj := cmp.Or(s.top.object(first), types.Universe.Lookup(first)); obj != nil && onlyNames {
		return s.selectFrom(obj, selected)
	}
	if paths := s.packagesNamed(ctx, first); paths != nil && onlyNames {
		path := paths[0]
		if len(paths) > 1 {
			path = s.packages.search(ctx, first, selected[:min(len(selected), 1)])
		}
		return s.lookupInPackage(ctx, path, selected)
	}
	if strings.Contains(text, "/") && !strings.ContainsAny(text, ` "()[]{}`) {
		// The last element may have dots of its own, as yaml.v3 has, but those come before any capital.
		path := text
		selected = nil
		for dot := strings.LastIndexByte(path, '.'); dot >= 0 && isExportedName(path[dot+1:]); dot = strings.LastIndexByte(path, '.') {
			selected = slices.Insert(selected, 0, path[dot+1:])
			path = path[:dot]
		}
		return s.lookupInPackage(ctx, path, selected)
	}
	return s.lookupExpression(ctx, in)
}

func isExportedName(text string) bool { return token.IsIdentifier(text) && token.IsExported(text) }

func (s *Session) lookupExpression(ctx context.Context, in Input) (Subject, error) {
	member := ""
	text := strings.TrimRight(in.Text, " \t\r\n")
	if dot := strings.LastIndexByte(text, '.'); dot >= 0 && token.IsIdentifier(text[dot+1:]) {
		in.Text, member = text[:dot], text[dot+1:]
	}
	tv, err := s.checkOperand(ctx, in)
	if err != nil {
		return Subject{}, err
	}
	if member != "" {
		return s.selectFrom(types.NewVar(token.NoPos, nil, "", tv.Type), []string{member})
	}
	if name := typeNameOf(tv.Type); name != nil {
		return s.subjectOf(name, nil), nil
	}
	return Subject{Signature: typeString(tv.Type)}, nil
}

func (s *Session) lookupInPackage(ctx context.Context, path string, selected []string) (Subject, error) {
	pkg, err := s.loader.Import(ctx, path)
	if list, ok := err.(load.ErrorList); ok && list[0].Pos.Filename == "<autogenerated>" {
		err = fmt.Errorf("%s", list[0].Msg) // the position is in an import that the user has not written
	}
	if err != nil {
		return Subject{}, err
	}
	if len(selected) > 0 {
		obj := pkg.Scope().Lookup(selected[0])
		if obj == nil || !obj.Exported() {
			return Subject{}, fmt.Errorf("undefined: %s.%s", pkg.Name(), selected[0])
		}
		return s.selectFrom(obj, selected[1:])
	}

	subject := Subject{Path: path, Dir: s.loader.SourceDir(path), Signature: fmt.Sprintf("package %s // import %q", pkg.Name(), path)}
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name); {
		case !obj.Exported():
		case isTypeName(obj):
			subject.Contents = append(subject.Contents, "type "+name)
		default:
			subject.Contents = append(subject.Contents, signatureOf(obj))
		}
	}
	slices.Sort(subject.Contents)
	return subject, nil
}

func isTypeName(obj types.Object) bool {
	_, ok := obj.(*types.TypeName)
	return ok
}

// selectFrom describes obj.a.b, given the names a and b.
func (s *Session) selectFrom(obj types.Object, names []string) (Subject, error) {
	var owner *types.TypeName
	for _, name := range names {
		t := obj.Type()
		member, path, _ := types.LookupFieldOrMethod(t, true, types.NewPackage("main", "main"), name)
		if member == nil {
			return Subject{}, fmt.Errorf("type %s has no field or method %s", typeString(t), name)
		}
		// The member may belong to an embedded type.
		for _, index := range path[:len(path)-1] {
			t = withoutPointer(t).Underlying().(*types.Struct).Field(index).Type()
		}
		if method, ok := member.(*types.Func); ok {
			t = method.Signature().Recv().Type()
		}
		obj, owner = member, typeNameOf(t)
		if owner == nil {
			owner = types.NewTypeName(token.NoPos, nil, "", t) // it has no declaration to find
		}
	}
	return s.subjectOf(obj, owner), nil
}

// subjectOf describes obj, which is a member of owner unless that is nil.
func (s *Session) subjectOf(obj types.Object, owner *types.TypeName) Subject {
	subject := Subject{Name: obj.Name(), Signature: signatureOf(obj)}
	top := obj
	if owner != nil {
		subject.Name, subject.Member = owner.Name(), obj.Name()
		top = owner
	}
	if isTypeName(obj) {
		subject.Contents = strings.Split(declarationOf(obj.Type()), "\n")[1:]
	}
	switch {
	case types.Universe.Lookup(top.Name()) == top:
		subject.Path = BuiltinPath
	case top.Pkg() == nil:
	case !isOwn(top.Pkg()):
		subject.Path = top.Pkg().Path()
		subject.Dir = s.loader.SourceDir(subject.Path)
	case s.top.object(subject.Name) == top:
		b := cmp.Or(s.top.bindings[subject.Name+"."+subject.Member], s.top.bindings[subject.Name])
		if b.decl != nil {
			subject.Source = b.decl.commented()
		}
	}
	return subject
}

// signatureOf writes obj as its own package would.
func signatureOf(obj types.Object) string {
	text := types.ObjectString(obj, func(pkg *types.Package) string {
		if isOwn(pkg) || pkg == obj.Pkg() {
			return ""
		}
		return pkg.Name()
	})
	if constant, ok := obj.(*types.Const); ok {
		text += " = " + constant.Val().String()
	}
	return text
}

// typeNameOf returns the name of the defined type that t is or points to, or nil.
func typeNameOf(t types.Type) *types.TypeName {
	if named, ok := withoutPointer(t).(*types.Named); ok {
		return named.Origin().Obj()
	}
	return nil
}

func withoutPointer(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	return types.Unalias(t)
}
