package srcfs

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestTranscriptHoldsUntilAnAnswerChanges(t *testing.T) {
	// rewrite keeps a file's size and time, as cp -p may.
	rewrite := func(name string) error {
		info, _ := os.Stat(name)
		os.WriteFile(name, []byte("new"), 0o666)
		return os.Chtimes(name, info.ModTime(), info.ModTime())
	}
	write := func(name string) error { return os.WriteFile(name, []byte("longer"), 0o666) }
	tests := []struct {
		name   string
		change func(name string) error
		holds  bool
	}{
		{"read.go", rewrite, false},
		{"read.go", os.Remove, false},
		{"unread.go", write, true},
		{"go.work", write, false},
		{"go.sum", write, false},
		{"listed/b.go", write, false},
		{"listed/a.go", write, true},
		{"embedded/deep/b.txt", write, false},
		{"mod/m@v1.0.0/m.go", write, false},
		{"mod/m@v1.0.0/m.go", os.Remove, false},
	}
	for _, test := range tests {
		dir := t.TempDir()
		files := make(fstest.MapFS)
		for _, name := range []string{"read.go", "unread.go", "listed/a.go", "embedded/deep/a.txt", "mod/m@v1.0.0/m.go"} {
			files[name] = &fstest.MapFile{Data: []byte("old")}
		}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}

		journal := &Journal{ModuleCache: filepath.Join(dir, "mod")}
		tree := Tree{}.WithJournal(journal)
		tree.ReadText(filepath.Join(dir, "read.go"))
		tree.ReadText(filepath.Join(dir, "go.sum"))
		tree.ReadText(filepath.Join(dir, "mod/m@v1.0.0/m.go"))
		tree.IsFile(filepath.Join(dir, "go.work"))
		tree.ReadDir(filepath.Join(dir, "listed"))
		sub, _ := tree.Sub(dir)
		fs.WalkDir(sub, "embedded", func(string, fs.DirEntry, error) error { return nil })

		transcript, repeatable := journal.Transcript()
		if !repeatable || !transcript.Holds(Tree{}) {
			t.Fatalf("the transcript does not hold at once: %q", transcript)
		}
		if err := test.change(filepath.Join(dir, test.name)); err != nil {
			t.Fatal(err)
		}
		if got := transcript.Holds(Tree{}); got != test.holds {
			t.Errorf("after a change to %s, Holds is %v", test.name, got)
		}
	}
}

func TestReadingADeviceCannotBeRepeated(t *testing.T) {
	journal := new(Journal)
	if _, err := (Tree{}).WithJournal(journal).ReadText(os.DevNull); err != nil {
		t.Skip(err)
	}
	if _, repeatable := journal.Transcript(); repeatable {
		t.Error("the transcript is offered")
	}
}

func TestOverlayOfAPublishedFileGoesByItsContent(t *testing.T) {
	dir := t.TempDir()
	published, patch := filepath.Join(dir, "m@v1.0.0", "m.go"), filepath.Join(dir, "patch")
	tree := OS(map[string]string{published: patch})
	journal := &Journal{ModuleCache: dir}

	os.WriteFile(patch, []byte("5"), 0o666)
	tree.WithJournal(journal).ReadText(published)
	transcript, _ := journal.Transcript()
	before := transcript.Holds(tree)
	os.WriteFile(patch, []byte("6"), 0o666)
	if after := transcript.Holds(tree); !before || after {
		t.Errorf("Holds is %v before the edit and %v after", before, after)
	}
}
