package main

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

func init() {
	register("contend", contend)
	register("waitGroup", waitGroup)
}

// contend uses a Mutex if every turn writes, and else a RWMutex. It calls both directly, so that
// their fast paths are inlined.
func contend(p Params) Metrics {
	tasks, writeEvery, awaits := p.Arg("tasks"), p.Arg("write_every"), p.Arg("awaits") == 1
	turns, micros := divCeil(p.Count, tasks), p.Arg("micros")
	work := p.Work(micros)
	round := func(timed bool) time.Duration {
		var shared struct {
			mutex   sync.Mutex
			rw      sync.RWMutex
			counter int
		}
		var group sync.WaitGroup
		longest := make([]time.Duration, tasks)
		for task := range tasks {
			goIn(&group, func() {
				var asked time.Time
				seen, untilWrite := 0, 0
				for range turns {
					if timed {
						asked = time.Now()
					}
					writes := untilWrite == 0
					switch {
					case writeEvery == 1:
						shared.mutex.Lock()
					case writes:
						shared.rw.Lock()
					default:
						shared.rw.RLock()
					}
					if timed {
						longest[task] = max(longest[task], time.Since(asked))
					}
					if writes {
						seen, untilWrite = shared.counter+1, writeEvery
					}
					if awaits {
						runtime.Gosched()
					}
					switch {
					case writeEvery == 1:
						shared.counter = seen
						shared.mutex.Unlock()
					case writes:
						shared.counter = seen
						shared.rw.Unlock()
					default:
						check(shared.counter >= seen, "the counter went back")
						shared.rw.RUnlock()
					}
					untilWrite--
					if micros > 0 {
						work()
					}
				}
			})
		}
		group.Wait()
		check(shared.counter == tasks*divCeil(turns, writeEvery), "wrong count")
		return slices.Max(longest)
	}
	metrics := p.TimeRounds(func() int { round(false); return tasks * turns })
	metrics["longest"] = round(true).Seconds() * 1e6
	return metrics
}

func waitGroup(p Params) Metrics {
	size := min(p.Arg("size"), p.Count)
	groups, slots := p.Count/size, make([]int, size)
	return p.TimeRounds(func() int {
		for number := 1; number <= groups; number++ {
			var group sync.WaitGroup
			for i := range slots {
				group.Add(1)
				go func() {
					slots[i] = number
					group.Done()
				}()
			}
			group.Wait()
			check(sumOf(slots) == size*number, "a task did not run")
		}
		return groups * size
	})
}
