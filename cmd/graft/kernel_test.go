package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// A jupyterHome is a user's installation of Jupyter, with the kernel registered and no Go.
type jupyterHome struct {
	nbconvert string
	dir       string
	env       []string
}

func newJupyterHome(t *testing.T) *jupyterHome {
	nbconvert, err := exec.LookPath("jupyter-nbconvert")
	if err != nil && os.Getenv("GRAFT_NEED_JUPYTER") != "" {
		t.Fatal(err)
	}
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs jupyter-nbconvert on Unix")
	}
	dir := t.TempDir()
	j := &jupyterHome{nbconvert: nbconvert, dir: dir, env: []string{
		asCommand + "=1", "GRAFTCACHE=off", "GOPROXY=off", "LANG=C.UTF-8",
		"HOME=" + dir, "PATH=" + dir, "JUPYTER_DATA_DIR=" + filepath.Join(dir, "data"),
	}}
	j.run(t, self(t), "kernel", "install")
	return j
}

func (j *jupyterHome) run(t *testing.T, name string, args ...string) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = j.dir
	cmd.Env = j.env
	cmd.WaitDelay = 10 * time.Second // a kernel that outlives its client holds the pipe
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// TestKernelProtocol runs tests that are written with Jupyter's own client library.
func TestKernelProtocol(t *testing.T) {
	t.Parallel()
	j := newJupyterHome(t)
	// The Python that has the library is the one in nbconvert's first line.
	script, err := os.ReadFile(j.nbconvert)
	if err != nil {
		t.Fatal(err)
	}
	shebang, _, _ := strings.Cut(string(script), "\n")
	python := strings.Fields(strings.TrimPrefix(shebang, "#!"))
	tests, _ := filepath.Abs("testdata/kernel_test.py")
	j.run(t, python[0], append(python[1:], tests)...)
}

// TestTourNotebook runs the notebook, and compares the outputs with those that are saved in it.
func TestTourNotebook(t *testing.T) {
	t.Parallel()
	j := newJupyterHome(t)
	saved, _ := filepath.Abs("../../docs/object-model.ipynb")
	fresh := filepath.Join(j.dir, "fresh.ipynb")
	if *updateTour {
		fresh = saved
	}
	j.run(t, j.nbconvert, "--to=notebook", "--execute", "--ExecutePreprocessor.record_timing=False", "--output="+fresh, saved)

	want, got := readOutputs(t, saved), readOutputs(t, fresh)
	if len(got) != len(want) {
		t.Fatalf("the notebook has %d cells, and had %d", len(got), len(want))
	}
	for i := range want {
		if steady(got[i]) != steady(want[i]) {
			t.Errorf("cell %d shows\n%s\nbut the notebook has\n%s\nRun go test -run Tour -update-tour if that is right.", i+1, got[i], want[i])
		}
	}
	pictures := strings.Count(strings.Join(got, ""), "(a picture)")
	if pictures < 10 {
		t.Errorf("the tour has only %d pictures", pictures)
	}

	j.run(t, j.nbconvert, "--to=html", "--output-dir=.", "--output=tour", fresh)
	page, err := os.ReadFile(filepath.Join(j.dir, "tour.html"))
	if n := strings.Count(string(page), `<img alt="a picture"`); n != pictures {
		t.Errorf("%d of %d pictures are in the exported page (%v)", n, pictures, err)
	}
}

// readOutputs returns the text of what each cell of a notebook shows.
func readOutputs(t *testing.T, file string) []string {
	var notebook struct {
		Cells []struct {
			Outputs []struct {
				Text []string
				Data map[string][]string
			}
		}
	}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &notebook)
	}
	if err != nil {
		t.Fatal(err)
	}
	texts := make([]string, len(notebook.Cells))
	for i, cell := range notebook.Cells {
		for _, out := range cell.Outputs {
			texts[i] += strings.Join(out.Text, "") + strings.Join(out.Data["text/plain"], "")
			if out.Data["image/svg+xml"] != nil {
				texts[i] += "(a picture)"
			}
		}
	}
	return texts
}

func TestKernelInstallsInTheDataDirectory(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "APPDATA"} {
		t.Setenv(name, home)
	}
	t.Setenv("XDG_DATA_HOME", "")
	t.Setenv("JUPYTER_DATA_DIR", "")
	data := map[string]string{"linux": ".local/share/jupyter", "darwin": "Library/Jupyter", "windows": "jupyter"}[runtime.GOOS]
	for range 2 { // the second replaces the first
		r := execute(t, home, self(t), "kernel", "install")
		spec, err := os.ReadFile(filepath.Join(home, data, "kernels/graft/kernel.json"))
		if r.status != 0 || !strings.Contains(string(spec), `"{connection_file}"`) {
			t.Fatalf("got %+v, and the spec %s, %v", r, spec, err)
		}
	}
}

func TestKernelRefusesABadConnectionFile(t *testing.T) {
	const address = `"ip": "127.0.0.1", "shell_port": 1, "control_port": 2, "iopub_port": 3, "stdin_port": 4, "hb_port": 5`
	for content, want := range map[string]string{
		`package main`:      "not a connection file",
		`{` + address + `}`: "needs an ip, a key and five ports",
		`{` + address + `, "key": "k", "transport": "udp"}`:             "must be tcp or ipc",
		`{` + address + `, "key": "k", "signature_scheme": "hmac-md5"}`: "must be hmac-sha256",
	} {
		r := execute(t, unpack(t, "-- c.json --\n"+content), self(t), "kernel", "c.json")
		if r.status != exitFailure || !strings.Contains(r.stderr, want) {
			t.Errorf("%s: got %+v, want %q", content, r, want)
		}
	}
}
