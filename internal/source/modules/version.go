package modules

import (
	"fmt"
	"go/version"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
)

// defaultGoLine is the version of a module that has no go line.
const defaultGoLine = "1.16"

// goLine returns the version in a file's go line, such as "1.21.3".
func goLine(file *modfile.File) string {
	if file.Go == nil {
		return defaultGoLine
	}
	return file.Go.Version
}

// Latest returns the language version of the running Go release.
func Latest() string {
	// A development build is "devel go1.27-0123abc Mon Jan 2...".
	release, _, _ := strings.Cut(strings.TrimPrefix(runtime.Version(), "devel "), " ")
	return version.Lang(release)
}

// languageVersion turns the version in a go line, such as "1.21.3", into "go1.21". It refuses
// a later language than the running release's, in the name of who. A later patch release
// is no obstacle, since it is the same language.
func languageVersion(who, goLine string) (string, error) {
	lang := version.Lang("go" + goLine)
	if version.Compare(lang, Latest()) > 0 {
		return "", fmt.Errorf("%s requires go >= %s (running %s)", who, goLine, runtime.Version())
	}
	return lang, nil
}
