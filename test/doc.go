// Package test checks that programs behave under the graft command as they do when gc builds them.
//
//	go test ./test                      run the programs in testdata, in every mode
//	go test ./test -modes=default       the same, in some modes
//	go test ./test -gc -run=Expected    check that the expectations are still what gc gives
//	go test ./test -update -run=Expected
//	go test ./test -run=Suite -suite=$(go env GOROOT)/test
//
// The tests build cmd/graft, unless GRAFT_COMMAND holds another command such as "qemu-aarch64 /tmp/graft".
//
// # Adding a program
//
// Write testdata/TOPIC/NAME.go, with one idea in it, and run with -update to make NAME.out. That file holds
// the standard output; if the program fails, its exit status and the head of its crash report follow. A
// program that must be refused has NAME.err instead, each line of which must occur in the errors.
//
// A program that cannot hold in some mode says so in a comment:
//
//	//skip:guard a guarded call is never the only goroutine, so there is no deadlock to report
//
// With //skip:gc it says that gc gets it wrong. Its expectation then follows from the spec, and -update
// leaves that alone.
//
// # Go's own suite
//
// The "// run" programs of Go's test directory are read where they lie. Those that fail are listed in
// known_failures.txt, and any difference from that list, in either direction, fails the test.
package test
