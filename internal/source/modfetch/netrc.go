package modfetch

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/srcfs"
)

type login struct{ User, Password string }

// loginFor returns what the user's .netrc has for an address, if GOAUTH asks for that.
func (s *store) loginFor(u *url.URL) login {
	methods := strings.Split(strings.ReplaceAll(s.env.GOAUTH, " ", ""), ";")
	if u.Scheme != "https" || u.User != nil || !slices.Contains(methods, "netrc") {
		return login{}
	}
	text, _ := srcfs.Tree{}.ReadText(netrcName()) // most people have none
	logins := parseNetrc(string(text))

	// The go command lets a machine's name go on into a path. The longest one wins.
	for prefix := u.Host + u.Path; ; {
		if l, ok := logins[prefix]; ok {
			return l
		}
		end := strings.LastIndexByte(prefix, '/')
		if end < 0 {
			return login{}
		}
		prefix = prefix[:end]
	}
}

// netrcName returns the name of the user's .netrc file, or "" if there is no home directory.
func netrcName() string {
	if name := os.Getenv("NETRC"); name != "" {
		return name
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	windowsName := filepath.Join(home, "_netrc")
	if runtime.GOOS == "windows" && exists(windowsName) {
		return windowsName
	}
	return filepath.Join(home, ".netrc")
}

// parseNetrc returns the first login for each machine. The file is pairs of a
// keyword and a value, such as "machine example.com login me password secret".
func parseNetrc(text string) map[string]login {
	logins := make(map[string]login)
	var machine string
	var l login
	inMacro := false // whose body runs to a blank line
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if inMacro {
			inMacro = len(words) > 0
			continue
		}
		for pair := range slices.Chunk(words, 2) {
			keyword := pair[0]
			value := strings.Join(pair[1:], "") // the last word of a line may have none
			switch keyword {
			case "default":
				return logins // a password for any server at all is sent to none
			case "machine":
				machine = strings.TrimSuffix(strings.TrimPrefix(value, "https://"), "/")
				l = login{}
			case "login":
				l.User = value
			case "password":
				l.Password = value
			case "macdef":
				inMacro = true
			}
			if _, known := logins[machine]; !known && l.User != "" && l.Password != "" {
				logins[machine] = l
			}
		}
	}
	return logins
}
