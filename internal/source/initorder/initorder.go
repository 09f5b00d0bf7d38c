// Package initorder says in which order a built program initialises its packages.
//
// The spec's rule is to take, again and again, the first package by import path
// whose imports are done. Standard packages count, though the host has long run
// theirs. Here "late" comes before "early", which must wait for "os":
//
//	example.com/early    imports os
//	example.com/late     imports nothing
//
// Where gc departs from the spec, so does this package. Its compiler makes an init
// task only for a package that has code to run or imports one with a task, and
// nothing waits for a package without. Its linker sorts the tasks by symbol name.
// See cmd/compile/internal/pkginit and cmd/link/internal/ld/inittask.go.
package initorder

import (
	"container/heap"

	"github.com/graftgo/graft/internal/object"
)

// A Package is a source package that has been checked.
type Package struct {
	Path    string
	Imports []string // a path that is neither given nor standard is taken to be done
	HasCode bool     // see [HasCode]
}

// A task is the initialisation of one package.
type task struct {
	symbol  string
	index   int     // among the source packages, or -1
	waiting int     // how many of the tasks that it needs are yet to run
	users   []*task // those that need it
}

// Sort returns the indices of packages in the order of their initialisation. In
// packages, each must come after those that it imports.
func Sort(packages []Package) (order []int) {
	s := &scheduler{tasks: make(map[string]*task), std: stdImports()}
	for i, p := range packages {
		deps := s.tasksOf(p.Imports)
		if len(deps) > 0 || p.HasCode {
			s.add(p.Path, i, deps)
		} else {
			// It has only data, which is in place before anything runs.
			s.tasks[p.Path] = nil
			order = append(order, i)
		}
	}
	for len(s.ready) > 0 {
		t := heap.Pop(&s.ready).(*task)
		if t.index >= 0 {
			order = append(order, t.index)
		}
		for _, user := range t.users {
			user.waiting--
			if user.waiting == 0 {
				heap.Push(&s.ready, user)
			}
		}
	}
	return order
}

// A scheduler holds the graph of tasks, and those of them that are ready to run.
type scheduler struct {
	tasks map[string]*task // by import path; nil for a package without one
	std   map[string][]string
	ready queue
}

// tasksOf returns the tasks that some packages have. It makes those of standard ones on the way.
func (s *scheduler) tasksOf(paths []string) (tasks []*task) {
	for _, path := range paths {
		_, known := s.tasks[path]
		if imports, hasTask := s.std[path]; hasTask && !known {
			s.add(path, -1, s.tasksOf(imports))
		}
		if t := s.tasks[path]; t != nil {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// add makes the task of a package, which waits for deps.
func (s *scheduler) add(path string, index int, deps []*task) {
	t := &task{symbol: object.Prefix(path) + "..inittask", index: index, waiting: len(deps)}
	s.tasks[path] = t
	for _, dep := range deps {
		dep.users = append(dep.users, t)
	}
	if len(deps) == 0 {
		heap.Push(&s.ready, t)
	}
}

// A queue is a heap of tasks, with the first by symbol on top.
type queue []*task

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].symbol < q[j].symbol }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(t any)        { *q = append(*q, t.(*task)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
