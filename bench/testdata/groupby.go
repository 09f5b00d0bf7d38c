// Groupby stresses aggregation: maps with struct keys and values, and sorting records by several fields.
package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"sort"
	"strconv"
)

type series struct {
	service, region string
	status          uint16
}

type cell struct{ minute, bucket int32 }

type event struct {
	series
	second  int32
	latency float64
}

type stats struct {
	count      int
	total, max float64
}

func (s stats) with(v float64) stats { return stats{s.count + 1, s.total + v, max(s.max, v)} }

type row struct {
	series
	stats
}

func generate(events []event, seed uint32) {
	services := []string{"auth", "billing", "catalog", "checkout", "gateway", "mail", "search", "storage"}
	regions := []string{"af-south", "ap-east", "eu-north", "eu-west", "sa-east", "us-west"}
	statuses := []uint16{200, 200, 200, 204, 301, 404, 429, 500}
	for i := range events {
		seed = seed*1664525 + 1013904223
		key := series{services[seed>>29], regions[seed>>16%6], statuses[seed>>24%8]}
		events[i] = event{key, int32(seed >> 8 % 3600), float64(seed>>12%4096) / 8}
	}
}

func summarize(events []event) int {
	groups, heat := map[series]stats{}, map[cell]int{}
	for _, e := range events {
		groups[e.series] = groups[e.series].with(e.latency)
		heat[cell{e.second / 60, int32(e.latency) / 64}]++
	}
	rows := make([]row, 0, len(groups))
	for key, s := range groups {
		rows = append(rows, row{key, s})
	}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(
			cmp.Compare(b.count, a.count),
			cmp.Compare(a.service, b.service),
			cmp.Compare(a.region, b.region),
			cmp.Compare(a.status, b.status),
		)
	})
	cells := slices.Collect(maps.Keys(heat))
	sort.Slice(cells, func(i, j int) bool {
		a, b := cells[i], cells[j]
		return a.minute < b.minute || a.minute == b.minute && a.bucket < b.bucket
	})
	sum := 0
	for i, r := range rows {
		sum += i * (int(r.status) + int(r.total/float64(r.count)) + int(r.max))
	}
	for i, c := range cells {
		sum += i * heat[c]
	}
	return sum
}

func main() {
	events := make([]event, 4000)
	sum := 0
	for i := range 7 * scale() {
		generate(events, uint32(i))
		sum += summarize(events)
	}
	fmt.Println("groupby", sum)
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
