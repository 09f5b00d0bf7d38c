module github.com/graftgo/graft

go 1.26.0

require (
	github.com/fsnotify/fsnotify v1.10.1
	golang.org/x/arch v0.33.0
	golang.org/x/mod v0.43.0
	golang.org/x/sys v0.50.0
	golang.org/x/term v0.48.0
	golang.org/x/tools v0.53.0
)
