// Go's side of wakep's benchmarks. The harness starts it once a run, with GOMAXPROCS set:
//
//	wakep-benches-go FUNCTION count=N window_ms=N steps_per_micro=N [ARG=N ...]
//
// It prints its metrics as one line of JSON, under the names that the Rust workload uses.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Params holds the inputs of one run.
type Params struct {
	Count  int
	Window time.Duration
	values map[string]float64
}

// Arg returns one of the workload's fixed arguments.
func (p Params) Arg(name string) int {
	value, found := p.values[name]
	check(found, "no argument "+name)
	return int(value)
}

var workloads = map[string]func(Params) Metrics{}

// register names a workload. Each file calls it from its init function.
func register(name string, run func(Params) Metrics) {
	check(workloads[name] == nil, name+" is registered twice")
	workloads[name] = run
}

func check(ok bool, problem string) {
	if !ok {
		panic(problem)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	check(len(os.Args) > 1, "name a workload's function")
	run := workloads[os.Args[1]]
	check(run != nil, "no workload is registered as "+os.Args[1])
	p := Params{values: map[string]float64{}}
	for _, arg := range os.Args[2:] {
		name, value, _ := strings.Cut(arg, "=")
		p.values[name] = must(strconv.ParseFloat(value, 64))
	}
	p.Count = p.Arg("count")
	p.Window = time.Duration(p.Arg("window_ms")) * time.Millisecond
	fmt.Println(string(must(json.Marshal(run(p)))))
}
