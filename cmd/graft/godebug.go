// This setting changes nothing. With it the runtime has a default GODEBUG, by
// which goabi.SetDefaultGODEBUG knows the variable that holds it.
//
//go:debug panicnil=0

package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/process/goabi"
)

// A program's default GODEBUG is known only once it is loaded, and by then the
// runtime and the standard library have read some settings for good. Those that
// an old go line implies are common, so their effect is brought about afterwards.
// For the others the process starts over.

// restartKeys are the settings that only a new process can take.
var restartKeys = []string{"fips140", "dataindependenttiming"}

// savedVariable is in the environment of a process that has started over. It holds
// the user's own GODEBUG after a "=", or is empty if there was none.
const savedVariable = "GRAFT_USER_GODEBUG"

// startUpDefault returns the value that defaults give key. It returns "" if they
// give none, or if the process was started with one of its own, which goes first.
func startUpDefault(defaults, key string) string {
	started, _ := original.lookupEnv("GODEBUG")
	if setting(started, key) != "" {
		return ""
	}
	return setting(defaults, key)
}

// setting returns the last value of key in a GODEBUG list.
func setting(list, key string) (value string) {
	for field := range strings.SplitSeq(list, ",") {
		if v, ok := strings.CutPrefix(field, key+"="); ok {
			value = v
		}
	}
	return value
}

// restartFor starts the command over, if defaults need that. It then returns only if it fails.
func restartFor(defaults string) error {
	env := restartEnv(defaults)
	if env == nil {
		return nil
	}
	waiting().Hide()
	err := original.restart(env...)
	return fmt.Errorf("cannot start again with %s: %w", env[0], err)
}

// restartEnv returns what a process needs in its environment from the start to have the given defaults, or nil.
func restartEnv(defaults string) []string {
	var settings []string
	for _, key := range restartKeys {
		if value := startUpDefault(defaults, key); value != "" {
			settings = append(settings, key+"="+value)
		}
	}
	if settings == nil {
		return nil
	}
	saved := ""
	if own, ok := original.lookupEnv("GODEBUG"); ok {
		saved = "=" + own
		settings = slices.Insert(settings, 0, own)
	}
	return []string{"GODEBUG=" + strings.Join(settings, ","), savedVariable + "=" + saved}
}

// restoreUserGODEBUG undoes what restartFor did to the environment, which must
// reach neither the program nor its children.
func restoreUserGODEBUG() {
	saved, restarted := os.LookupEnv(savedVariable)
	if !restarted {
		return
	}
	os.Unsetenv(savedVariable)
	if own, ok := strings.CutPrefix(saved, "="); ok {
		os.Setenv("GODEBUG", own)
	} else {
		os.Unsetenv("GODEBUG")
	}
}

// applyGODEBUG makes defaults those of the process, for a program with the given imports.
func applyGODEBUG(defaults string, imports []string) error {
	if defaults == "" {
		return nil
	}
	if err := goabi.SetDefaultGODEBUG(defaults); err != nil {
		return err
	}

	// To set GOMAXPROCS, even to the value that it has, ends the runtime's updates of it.
	if startUpDefault(defaults, "containermaxprocs") == "0" && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.NumCPU())
	} else if startUpDefault(defaults, "updatemaxprocs") == "0" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	}

	usesHTTP := slices.ContainsFunc(imports, func(path string) bool { return strings.HasPrefix(path, "net/http") })
	if usesHTTP && startUpDefault(defaults, "httpmuxgo121") == "1" {
		return goabi.UseOldServeMux()
	}
	return nil
}
