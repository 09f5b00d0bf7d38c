package randprog

import (
	"bytes"
	"fmt"
	"go/format"
	"slices"
	"strings"
)

// Isolate returns a generated program with only the named test and that many earlier ones, and the
// declarations which they need. It returns any other program as it is.
func Isolate(source []byte, test string, earlier int) []byte {
	p := parse(source)
	if p == nil {
		return source
	}
	call := fmt.Appendf(nil, "run(%q,", test)
	deletions := mainStatements(p)
	i := slices.IndexFunc(deletions, func(e edit) bool { return bytes.HasPrefix(p.slice(e.from, e.to), call) })
	if i < 0 {
		return source
	}
	p = parse(withoutUnused(p.apply(slices.Delete(deletions, max(i-earlier, 0), i+1))))
	p = newChecker().repair(p.apply(emptyPackageMarks(p)))
	if p == nil {
		return source
	}
	text, err := format.Source(p.text)
	if err != nil {
		return source
	}
	return text
}

// withoutUnused returns text, which must parse, without the declarations that main does not need.
func withoutUnused(text []byte) []byte {
	p := parse(text)
	return p.apply(unusedDecls(p))
}

// packageMarks joins the packages into one. Few faults need more.
func packageMarks(p *program) (edits []edit) {
	for _, group := range p.file.Comments {
		if strings.HasPrefix(group.List[0].Text, packageMark) {
			edits = append(edits, p.remove(group.List[0]))
		}
	}
	return edits
}

// emptyPackageMarks deletes each mark that another follows at once.
func emptyPackageMarks(p *program) (edits []edit) {
	marks := packageMarks(p)
	for i := 1; i < len(marks); i++ {
		if len(bytes.TrimSpace(p.slice(marks[i-1].to, marks[i].from))) == 0 {
			edits = append(edits, marks[i-1])
		}
	}
	return edits
}
