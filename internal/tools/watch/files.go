package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// Files follows the files that some loads have read, and the directories in which new ones would count.
//
// It watches directories, not files: an editor that saves by renaming puts a new file in the old one's place.
type Files struct {
	watcher *fsnotify.Watcher
	wake    chan struct{}

	mu sync.Mutex
	plan
	changed map[string]bool
}

// A plan says what has to be watched for some inputs.
type plan struct {
	inputs  []srcfs.Inputs
	dirs    map[string]bool   // the directories to watch
	parents map[string]bool   // all that lie above the inputs
	links   map[string]string // for the file behind a link, the name by which it was read
}

// NewFiles returns a Files that follows nothing yet.
func NewFiles() (*Files, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	f := &Files{watcher: watcher, wake: make(chan struct{}, 1), changed: make(map[string]bool)}
	go f.receive()
	return f, nil
}

// Close stops following.
func (f *Files) Close() { f.watcher.Close() }

// Follow adds the directories of some inputs, and makes those the inputs that count.
func (f *Files) Follow(inputs ...srcfs.Inputs) error {
	p := newPlan(inputs)
	f.mu.Lock()
	f.plan = p
	f.mu.Unlock()

	watched := f.watcher.WatchList()
	slices.Sort(watched)
	added := make(map[string]bool)
	for dir := range p.dirs {
		if _, has := slices.BinarySearch(watched, dir); has {
			continue
		}
		err := f.watcher.Add(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot watch %s: %w", dir, err)
		}
		added[dir] = err == nil
	}

	// A file may have been saved between the load and now.
	for _, in := range inputs {
		for _, name := range in.Names() {
			if added[filepath.Dir(name)] && in.Differs(name) {
				f.note(name)
			}
		}
	}
	return nil
}

func newPlan(inputs []srcfs.Inputs) plan {
	p := plan{
		inputs:  inputs,
		dirs:    make(map[string]bool),
		parents: make(map[string]bool),
		links:   make(map[string]string),
	}
	for _, in := range inputs {
		for _, name := range in.Names() {
			p.add(in, name)
		}
	}
	// What lies between those is needed to see a directory come and go. What lies above is not the user's project.
	for _, dir := range slices.Sorted(maps.Keys(p.parents)) {
		if p.dirs[filepath.Dir(dir)] {
			p.dirs[dir] = true
		}
	}
	return p
}

func (p *plan) add(in srcfs.Inputs, name string) {
	for dir := filepath.Dir(name); !p.parents[dir]; dir = filepath.Dir(dir) {
		p.parents[dir] = true
	}
	if in.WasListed(name) {
		p.dirs[name] = true
	}
	if !in.WasRead(name) {
		return
	}
	p.dirs[filepath.Dir(name)] = true
	if target, ok := linkTarget(name); ok {
		p.links[target] = name
		p.dirs[filepath.Dir(target)] = true
	}
}

func linkTarget(name string) (string, bool) {
	if info, err := os.Lstat(name); err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return "", false
	}
	target, err := filepath.EvalSymlinks(name)
	return target, err == nil
}

func (f *Files) receive() {
	for {
		select {
		case event, ok := <-f.watcher.Events:
			if !ok {
				return
			}
			f.note(f.concerned(event)...)
		case _, ok := <-f.watcher.Errors:
			if !ok {
				return
			}
			// Events have been lost, so anything may have changed.
			f.mu.Lock()
			inputs := f.inputs
			f.mu.Unlock()
			for _, in := range inputs {
				f.note(in.Names()...)
			}
		}
	}
}

// concerned returns the names that an event may have changed, of those that count.
func (f *Files) concerned(event fsnotify.Event) (names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := filepath.Clean(event.Name)
	if link := f.links[name]; link != "" {
		names = append(names, link)
	}
	comesOrGoes := event.Has(fsnotify.Create) || event.Has(fsnotify.Remove) || event.Has(fsnotify.Rename)
	if !comesOrGoes && !event.Has(fsnotify.Write) {
		return nil
	}
	for _, in := range f.inputs {
		// A program may well write to a log beside its source, which is of no interest.
		mayBeNewInput := comesOrGoes || load.IsSourceName(name, true) || IsTestData(name)
		if in.Has(name) || mayBeNewInput && !isEditorFile(name) && in.WasListed(filepath.Dir(name)) {
			names = append(names, name)
		}
		if comesOrGoes && f.parents[name] {
			isOutside := func(other string) bool { return !strings.HasPrefix(other, name+string(filepath.Separator)) }
			names = append(names, slices.DeleteFunc(in.Names(), isOutside)...)
			names = append(names, name)
		}
	}
	return names
}

// isEditorFile reports whether a file is named as the swap files, locks and backups of editors are.
func isEditorFile(name string) bool {
	base := filepath.Base(name)
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "#") || strings.HasSuffix(base, "~")
}

// IsTestData reports whether a file lies in a directory called testdata.
func IsTestData(name string) bool { return strings.Contains(filepath.ToSlash(name), "/testdata/") }

func (f *Files) note(names ...string) {
	if len(names) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range names {
		f.changed[name] = true
	}
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// Changed has an element when [Files.Take] may have something to return.
func (f *Files) Changed() <-chan struct{} { return f.wake }

// maxSettling bounds the wait for files that are written all the time.
const maxSettling = time.Second

// Take waits until no file has changed for the given time. It returns those that have since the last call.
func (f *Files) Take(quiet time.Duration) []string {
	for start, settled := time.Now(), false; !settled && time.Since(start) < maxSettling; {
		select {
		case <-f.wake:
		case <-time.After(quiet):
			settled = true
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	names := slices.Sorted(maps.Keys(f.changed))
	clear(f.changed)
	return names
}
