package build_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var seeds = flag.Uint64("seeds", 2, "how many series of random edits to try")

// An editable is an archive in which each «A|B» is a place where an edit can switch from one to the other.
type editable struct {
	fixed   []string // the text around the places
	options [][]string
	chosen  []int
}

func readEditable(t *testing.T) *editable {
	text, err := os.ReadFile("testdata/editable.txtar")
	must(t, err)
	pieces := strings.Split(strings.ReplaceAll(string(text), "\r", ""), "«")
	e := &editable{fixed: pieces[:1:1], chosen: make([]int, len(pieces)-1)}
	for _, piece := range pieces[1:] {
		options, rest, _ := strings.Cut(piece, "»")
		e.options = append(e.options, strings.Split(options, "|"))
		e.fixed = append(e.fixed, rest)
	}
	return e
}

// edit switches place i, and says what it has done.
func (e *editable) edit(i int) string {
	e.chosen[i] ^= 1
	return fmt.Sprintf("%q to %q", e.options[i][e.chosen[i]^1], e.options[i][e.chosen[i]])
}

func (e *editable) archive() string {
	text := e.fixed[0]
	for i, options := range e.options {
		text += options[e.chosen[i]] + e.fixed[i+1]
	}
	return text
}

// damage truncates, alters or deletes some entries of a cache.
func damage(t *testing.T, cache string, random *rand.Rand) string {
	names, _ := filepath.Glob(filepath.Join(cache, "objects", "[0-9a-f]*"))
	kind := []string{"truncated", "altered", "deleted"}[random.IntN(3)]
	// How many there are and what they are called varies from run to run, and the edits must not.
	random = rand.New(rand.NewPCG(random.Uint64(), 0))
	for _, name := range names {
		data, err := os.ReadFile(name)
		must(t, err)
		switch at := random.IntN(len(data) + 1); {
		case at == len(data) || random.IntN(3) != 0:
		case kind == "truncated":
			must(t, os.Truncate(name, int64(at)))
		case kind == "altered":
			data[at] ^= 1 << random.IntN(8)
			must(t, os.WriteFile(name, data, 0o600))
		default:
			must(t, os.Remove(name))
		}
	}
	return kind + " entries"
}

// Each series first makes every edit once, by itself, so that nothing else can hide a stale
// entry. Then it mixes edits with changes of program and of settings, and with damage.
func TestCacheNeverChangesWhatAProgramDoes(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			e := readEditable(t)
			dir, cache := t.TempDir(), newCache(t)
			program, process, tags := "one", seed%2 == 0, []string(nil)
			whole, cached := newBuilder(t, "", process), newBuilder(t, cache, process)

			compare := func(step string) {
				t.Helper()
				save(t, dir, e.archive())
				whole.tags, cached.tags = tags, tags
				want, ok := whole.run(filepath.Join(dir, program))
				if !ok {
					t.Fatalf("after %s: %s", step, want)
				}
				if got, _ := cached.run(filepath.Join(dir, program)); got != want {
					t.Fatalf("after %s, which compiled %v:\ncached:\n%s\nwhole:\n%s", step, cached.compiled, got, want)
				}
			}
			compare("no edit")
			for _, i := range random.Perm(len(e.chosen)) {
				compare(e.edit(i))
			}

			for range 25 {
				var steps []string
				for range 1 + random.IntN(3) {
					switch random.IntN(10) {
					case 0, 1:
						program = []string{"one", "two"}[random.IntN(2)]
						steps = append(steps, "program "+program)
					case 2:
						tags = []string{"extra"}[:1-len(tags)]
						steps = append(steps, fmt.Sprint("tags ", tags))
					case 3:
						process = random.IntN(2) == 0
						whole, cached = newBuilder(t, "", process), newBuilder(t, cache, process)
						steps = append(steps, fmt.Sprint("a new engine with Process ", process))
					case 4:
						steps = append(steps, damage(t, cache, random))
					default:
						steps = append(steps, e.edit(random.IntN(len(e.chosen))))
					}
				}
				compare(strings.Join(steps, ", "))
			}

			// The comparisons would be idle if the cache were never used.
			compare("no edit")
			if cached.checks.Load() > 0 {
				t.Errorf("an unchanged program was checked, and compiled %v", cached.compiled)
			}
		})
	}
}
