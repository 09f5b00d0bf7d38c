package cover

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/disasm"
)

// A Package is the blocks of one package.
type Package struct {
	ImportPath string
	Blocks     string // a line for each, as in a profile but for the count
}

// A registration is an instrumented package of this process.
type registration struct {
	Package
	funcs    int
	counters []uint32
}

// registered grows only while packages are initialised.
var registered []registration

// Register is called by each instrumented package, before the rest of it is initialised.
func Register(importPath, blocks string, funcs int, counters []uint32) bool {
	registered = append(registered, registration{Package{importPath, blocks}, funcs, counters})
	return true
}

// counts has how often each block has run, by the import path of its package.
type counts map[string][]uint32

// snapshot returns the counts of this process. In the modes that are not atomic, it
// races with the goroutines that tests have left running, to no harm.
func snapshot() counts {
	c := make(counts)
	for _, r := range registered {
		values := make([]uint32, len(r.counters))
		for i := range values {
			values[i] = atomic.LoadUint32(&r.counters[i])
		}
		c[r.ImportPath] = values
	}
	return c
}

// Fraction is testing.Coverage. As under gc, that is a rough measure: the counters that are
// set, out of all the words that gc has for them, which are three more for each function.
// But gc leaves out the functions that its linker drops.
func Fraction() float64 {
	const wordsPerFunc = 3
	var set, words int
	for _, r := range registered {
		words += len(r.counters) + wordsPerFunc*r.funcs
		for i := range r.counters {
			if atomic.LoadUint32(&r.counters[i]) != 0 {
				set++
			}
		}
	}
	return float64(set) / float64(max(words, 1))
}

// A Run says how one test binary measures coverage.
type Run struct {
	Selection
	Scope  string    // what follows "of statements" in the summary
	Listed []Package // these count even if the binary does not have them
}

// DirVariable names the directory in which copies of a test binary leave their counts for it.
const DirVariable = "GOCOVERDIR"

const countsPattern = "graftcounts.*"

// reported is set once this process has accounted for its counts.
var reported atomic.Bool

// SaveOnExit sees to it that the counts are not lost if this process exits before the end of its tests.
// Tests start copies of their binary to do just that.
func SaveOnExit() {
	dir := os.Getenv(DirVariable)
	save := func() {
		if dir != "" && !reported.Load() {
			snapshot().save(dir) // The exit status is the test's to choose, so an error has nowhere to go.
		}
	}
	goabi.SetExitHook(save, disasm.References)
}

func (c counts) save(dir string) error {
	file, err := os.CreateTemp(dir, countsPattern)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(c), file.Close())
}

// addSaved adds the counts that other processes have left in dir.
func (c counts) addSaved(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if isCounts, _ := filepath.Match(countsPattern, e.Name()); !isCounts {
			continue
		}
		var saved counts
		data, _ := os.ReadFile(filepath.Join(dir, e.Name()))
		if json.Unmarshal(data, &saved) != nil {
			continue // its process was killed, or is still writing
		}
		for importPath, values := range saved {
			if own := c[importPath]; len(own) == len(values) {
				for i, n := range values {
					own[i] += min(n, ^own[i]) // The sum stops at the largest count.
				}
			}
		}
	}
}

// Finish prints the summary of the tests that have run, and writes their profile to the named
// file if there is one. If dir is not empty, its counts are shared with other processes there.
func (r *Run) Finish(profileName, dir string) error {
	reported.Store(true)
	total := snapshot()
	if dir != "" {
		own := snapshot()
		total.addSaved(dir)
		if err := own.save(dir); err != nil {
			return err
		}
	}
	packages := make(map[string]Package)
	for _, p := range r.Listed {
		packages[p.ImportPath] = p
	}
	for _, p := range registered {
		packages[p.ImportPath] = p.Package
	}
	profile := Profile{Mode: r.Mode}
	for _, importPath := range slices.Sorted(maps.Keys(packages)) {
		profile.Add(packages[importPath], total[importPath])
	}
	fmt.Println(profile.Summary(r.Scope))
	if profileName == "" {
		return nil
	}
	return os.WriteFile(profileName, append([]byte(r.Mode.Header()), profile.Lines...), 0o666)
}

// Header returns the first line of a profile.
func (m Mode) Header() string { return "mode: " + string(m) + "\n" }

// A Profile is what "go tool cover" reads.
type Profile struct {
	Mode  Mode
	Lines []byte // after the header

	statements, covered int
}

// Add adds the blocks of a package. If none of them has run, counts may be nil.
func (p *Profile) Add(pkg Package, counts []uint32) {
	for line := range strings.Lines(pkg.Blocks) {
		line = strings.TrimSuffix(line, "\n")
		var count uint32
		if counts != nil {
			count = counts[0]
			counts = counts[1:]
		}
		if p.Mode == Set {
			count = min(count, 1)
		}
		statements, _ := strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1:])
		p.statements += statements
		if count > 0 {
			p.covered += statements
		}
		p.Lines = fmt.Appendf(p.Lines, "%s %d\n", line, count)
	}
}

// Summary returns the line that "go test" prints for the profile.
func (p *Profile) Summary(scope string) string {
	if p.statements == 0 {
		return "coverage: [no statements]"
	}
	return fmt.Sprintf("coverage: %.1f%% of statements%s", 100*float64(p.covered)/float64(p.statements), scope)
}
