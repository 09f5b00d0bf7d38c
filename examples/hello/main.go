// Hello shows that code which Graft compiles is ordinary Go to the library that
// it calls: its types satisfy interfaces, reflection sees them, and the runtime
// knows its functions.
//
//	go run ./cmd/graft run examples/hello
package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
)

type celsius float64

func (c celsius) String() string { return fmt.Sprintf("%.1f °C", float64(c)) }

type reading struct {
	Place string  `json:"place"`
	Heat  celsius `json:"heat"`
}

func main() {
	var readings []reading
	if err := json.Unmarshal([]byte(`[{"place": "Oslo", "heat": 4}, {"place": "Lima", "heat": 19.5}]`), &readings); err != nil {
		panic(err)
	}
	byPlace := make(map[string]celsius)
	for _, r := range readings {
		byPlace[r.Place] = r.Heat
	}
	for _, place := range slices.Sorted(maps.Keys(byPlace)) {
		fmt.Println(place, byPlace[place])
	}
	pc, _, line, _ := runtime.Caller(0)
	fmt.Printf("%T, from %s at line %d\n", readings, runtime.FuncForPC(pc).Name(), line)
}
