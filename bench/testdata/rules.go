// Rules stresses a rules evaluator: a tree of conditions over dynamically typed facts, with error returns.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

type facts map[string]any

var (
	errMissing  = errors.New("missing fact")
	errMismatch = errors.New("mismatched types")
)

type condition interface {
	holds(facts) (bool, error)
}

type (
	all   []condition
	anyOf []condition
	not   struct{ condition }
	test  struct {
		fact, op string
		operand  any
	}
)

func (list all) holds(f facts) (bool, error) {
	for _, c := range list {
		if ok, err := c.holds(f); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (list anyOf) holds(f facts) (bool, error) {
	for _, c := range list {
		if ok, err := c.holds(f); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

func (n not) holds(f facts) (bool, error) {
	ok, err := n.condition.holds(f)
	return !ok && err == nil, err
}

func compare[T cmp.Ordered](x T, op string, operand any) (bool, error) {
	y, ok := operand.(T)
	if !ok {
		return false, errMismatch
	}
	switch op {
	case "<":
		return x < y, nil
	case ">=":
		return x >= y, nil
	}
	return x == y, nil
}

func (t *test) holds(f facts) (bool, error) {
	switch v := f[t.fact].(type) {
	case nil:
		return false, errMissing
	case int:
		return compare(v, t.op, t.operand)
	case float64:
		return compare(v, t.op, t.operand)
	case string:
		if t.op == "suffix" {
			return strings.HasSuffix(v, t.operand.(string)), nil
		}
		return compare(v, t.op, t.operand)
	case []string:
		return slices.Contains(v, t.operand.(string)), nil
	default:
		return v == t.operand, nil
	}
}

type rule struct {
	when  condition
	score func(int) int
}

func makeRule(i int) rule {
	tests := []condition{
		&test{"age", ">=", 18 + i},
		&test{"total", "<", 12.5 * float64(i)},
		&test{"country", "==", []string{"NZ", "PL", "KE"}[i%3]},
		&test{"email", "suffix", ".example"},
		&test{"tags", "has", "returning"},
		&test{"verified", "==", i%2 == 0},
		&test{"referrer", "==", "search"},
	}
	at := func(step int) condition { return tests[(i+step*(i/7+1))%len(tests)] }
	return rule{anyOf{all{at(0), not{at(1)}}, all{at(2), anyOf{at(3), at(4)}}}, func(score int) int { return score*3%1009 + i }}
}

func main() {
	var rules []rule
	for i := range 40 {
		rules = append(rules, makeRule(i))
	}
	sum := 0
	for i := range 1200 * scale() {
		f := facts{
			"age":      i % 70,
			"total":    float64(i%997) / 2,
			"country":  []string{"NZ", "PL", "KE", "PE"}[i%4],
			"email":    []string{"kai@shop.example", "ola@mail.test"}[i/4%2],
			"tags":     []string{"mobile", "gift", "returning"}[:i%4],
			"verified": i%5 != 0,
		}
		if i%3 != 0 {
			f["referrer"] = "search"
		}
		score := 0
		for _, r := range rules {
			if ok, err := r.when.holds(f); errors.Is(err, errMissing) {
				score++
			} else if ok {
				score = r.score(score)
			}
		}
		sum += score
	}
	fmt.Println("rules", sum)
}

// scale returns the amount of work to do, in percent.
func scale() int {
	if len(os.Args) < 2 {
		return 100
	}
	n, err := strconv.Atoi(os.Args[1])
	if err != nil || n < 0 {
		fmt.Fprintln(os.Stderr, "scale must be a non-negative integer")
		os.Exit(2)
	}
	return n
}
