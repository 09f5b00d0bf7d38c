package gotest

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/engine/slot"
	"github.com/graftgo/graft/internal/object/wire"
)

// The output of a package that passes is kept, by the rules of "go test", and is shown in
// place of another run. It takes two entries of the cache, since what a result depends on
// is known only from the run that gave it:
//
//	code, arguments                           the inputs: which files and variables it read
//	code, arguments, the state of those now   the output, and any coverage profile
//
// A test binary looks for a result once it has its code, and its parent stores one.

// cacheableFlags are the flags that a result may be kept for. Any other, such as -count=1,
// or any other argument, asks for a real run.
var cacheableFlags = map[string]bool{
	"benchtime": true, "cpu": true, "failfast": true, "fullpath": true, "list": true, "parallel": true,
	"run": true, "short": true, "skip": true, "timeout": true, "v": true,
}

// resultArgs returns the arguments of a test binary that its result depends on. It reports false
// if results are not to be kept.
func (o *options) resultArgs() (args []string, cacheable bool) {
	if o.patterns == nil {
		return nil, false
	}
	for _, arg := range o.args {
		rest, isTestFlag := strings.CutPrefix(arg, "-test.")
		name, _, hasValue := strings.Cut(rest, "=")
		switch {
		case arg == panicOnExit0 || isTestFlag && name == "outputdir":
		case isTestFlag && hasValue && cacheableFlags[name]:
			args = append(args, arg)
		default:
			return nil, false
		}
	}
	return args, true
}

// A testRun is what a result depends on, other than the code and its inputs.
type testRun struct {
	Args    []string
	GODEBUG string // which the runtime reads with no note in the log
	Dir     string // of the package
	Root    string // of its module; files outside it do not count
	Cover   string // the settings for coverage, if any
}

// A result is what is kept of a run.
type result struct{ output, profile string }

func transferResult(s *wire.Stream, r *result) {
	s.Text(&r.output)
	s.Text(&r.profile)
}

// key returns the key for the inputs of a run if state is empty, and otherwise for its output.
func (run *testRun) key(code slot.CodeID, state string) (cache.Key, error) {
	return cache.NewKey(fmt.Sprintf("result %x %q %q", code, *run, state))
}

// lookUp returns the result that code gave in such a run, if its inputs are as they were then.
func (run *testRun) lookUp(c cache.Cache, code slot.CodeID) (*result, bool) {
	key, err := run.key(code, "")
	if err != nil {
		return nil, false
	}
	list, ok := c.Get(key)
	if !ok {
		return nil, false
	}
	state, _ := decodeInputs(list).state()
	key, _ = run.key(code, state)
	data, ok := c.Get(key)
	if !ok {
		return nil, false
	}
	return wire.Decode(data, transferResult)
}

// store keeps the result of a run that has passed, which began at start and wrote logFile.
func (run *testRun) store(c cache.Cache, code slot.CodeID, logFile string, start time.Time, r result) {
	// There is no log if a TestMain has ended the process without running the tests.
	log, _ := os.ReadFile(logFile)
	inputs, ok := readLog(string(log), run.Dir, run.Root)
	if !ok {
		return
	}
	state, changed := inputs.state()
	if mayBeAfter(changed, start) {
		return // The tests may have read something else than is there now.
	}
	inputsKey, err := run.key(code, "")
	if err != nil {
		return
	}
	outputKey, _ := run.key(code, state)
	c.Put(outputKey, wire.Encode(&r, transferResult))
	c.Put(inputsKey, inputs.encode())
	c.Trim()
}

// mayBeAfter reports whether a file with the modification time stamp may have changed after t.
func mayBeAfter(stamp, t time.Time) bool {
	if stamp.Nanosecond() == 0 {
		stamp = stamp.Add(2 * time.Second) // Some file systems count only whole seconds, or even pairs.
	}
	return stamp.After(t)
}
