package jupyter

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
)

// Install registers a kernel named graft for the user, in place of any earlier one, and returns
// its directory. Jupyter will run the command with the name of a connection file added.
func Install(command ...string) (dir string, err error) {
	data, err := dataDir()
	if err != nil {
		return "", err
	}
	spec, err := json.MarshalIndent(dict{
		"argv":           append(command, "{connection_file}"),
		"display_name":   "Go (Graft)",
		"language":       "go",
		"interrupt_mode": interruptMode,
	}, "", "  ")
	if err != nil {
		return "", err
	}
	dir = filepath.Join(data, "kernels", "graft")
	// Jupyter keeps its keys under the same directory, and makes it private too.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, "kernel.json"), append(spec, '\n'), 0o644)
}

// dataDir returns the directory that "jupyter --data-dir" prints.
func dataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Jupyter"), err
	case "windows":
		if appData := os.Getenv("APPDATA"); appData != "" {
			return filepath.Join(appData, "jupyter"), nil
		}
		config := cmp.Or(os.Getenv("JUPYTER_CONFIG_DIR"), filepath.Join(home, ".jupyter"))
		return filepath.Join(config, "data"), err
	}
	if dataHome := os.Getenv("XDG_DATA_HOME"); dataHome != "" {
		return filepath.Join(dataHome, "jupyter"), nil
	}
	return filepath.Join(home, ".local", "share", "jupyter"), err
}
