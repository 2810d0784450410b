package main

import (
	"math"
	"runtime"
	"sync"
)

func init() {
	register("spawnBurst", counted(spawnBurst))
	register("spawnJoin", counted(func(n int) { joinAll(n, func() {}) }))
	register("spawnChain", counted(spawnChain))
	register("spawnAwait", counted(spawnAwait))
	register("joinSet", counted(joinSet))
	register("yield", yield)
	register("skynet", runSkynet)
	register("fib", runFib)
	register("work", work)
	register("overlapSpawn", overlapSpawn)
	register("overlapWake", overlapWake)
}

// counted times a round that makes as many operations as it is asked to.
func counted(round func(int)) func(Params) Metrics {
	return func(p Params) Metrics {
		return p.TimeRounds(func() int { round(p.Count); return p.Count })
	}
}

// joinAll runs body in so many goroutines and collects a result from each, in Go's cheapest way:
// a slice and a WaitGroup.
func joinAll(tasks int, body func()) {
	results := make([]int, tasks)
	var group sync.WaitGroup
	group.Add(tasks)
	for i := range tasks {
		go func() {
			body()
			results[i] = i + 1
			group.Done()
		}()
	}
	group.Wait()
	check(sumOf(results) == triangle(tasks), "wrong sum")
}

func sumOf(values []int) (sum int) {
	for _, value := range values {
		sum += value
	}
	return sum
}

func spawnBurst(tasks int) {
	latch := newLatch(tasks)
	for i := range tasks {
		go latch.Arrive(i + 1)
	}
	latch.Wait()
}

func spawnChain(tasks int) {
	end := newLatch(1)
	go chainLink(tasks, end)
	end.Wait()
}

func chainLink(left int, end *Latch) {
	if left == 1 {
		end.Arrive(1)
	} else {
		go chainLink(left-1, end)
	}
}

func spawnAwait(tasks int) {
	result := make(chan int, 1)
	for n := range tasks {
		go func() { result <- n }()
		check(<-result == n, "wrong result")
	}
}

func joinSet(tasks int) {
	results := make(chan int, tasks)
	for n := range tasks {
		go func() { results <- n + 1 }()
	}
	sum := 0
	for range tasks {
		sum += <-results
	}
	check(sum == triangle(tasks), "wrong sum")
}

func yield(p Params) Metrics {
	tasks := p.Arg("tasks")
	return p.TimeRounds(func() int {
		joinAll(tasks, func() {
			for range p.Count {
				runtime.Gosched()
			}
		})
		return tasks * p.Count
	})
}

const fanOut = 10

func runSkynet(p Params) Metrics {
	full := int(math.Pow10(int(math.Round(math.Log10(float64(p.Count))))))
	// The warm-up has one level less.
	next := max(full/fanOut, 1)
	return p.TimeRounds(func() int {
		leaves := next
		next = full
		check(skynet(1, leaves) == triangle(leaves), "wrong sum")
		return (fanOut*leaves - 1) / (fanOut - 1)
	})
}

func skynet(first, leaves int) int {
	share := leaves / fanOut
	if share == 0 {
		return first
	}
	var children struct {
		sync.WaitGroup
		sums [fanOut]int
	}
	children.Add(fanOut)
	for i := range fanOut {
		go func() {
			children.sums[i] = skynet(first+i*share, share)
			children.Done()
		}()
	}
	children.Wait()
	return sumOf(children.sums[:])
}

func runFib(p Params) Metrics {
	n, answer, next := 1, 1, 1
	for 2*(answer+next)-1 <= p.Count {
		n, answer, next = n+1, next, answer+next
	}
	return p.TimeRounds(func() int {
		check(fib(n) == answer, "wrong answer")
		return 2*next - 1
	})
}

func fib(n int) int {
	if n < 2 {
		return n
	}
	var calls struct {
		sync.WaitGroup
		left, right int
	}
	calls.Add(2)
	go func() { calls.left = fib(n - 1); calls.Done() }()
	go func() { calls.right = fib(n - 2); calls.Done() }()
	calls.Wait()
	return calls.left + calls.right
}

func work(p Params) Metrics {
	body := p.Work(p.Arg("micros"))
	return counted(func(tasks int) { joinAll(tasks, body) })(p)
}

func overlapSpawn(p Params) Metrics {
	body, done := p.Work(p.Arg("micros")), make(chan struct{}, 1)
	return counted(func(times int) {
		for range times {
			go func() { body(); done <- struct{}{} }()
			body()
			<-done
		}
	})(p)
}

func overlapWake(p Params) Metrics {
	body := p.Work(p.Arg("micros"))
	requests, replies := make(chan int, 1), make(chan int, 1)
	go func() {
		for n := range requests {
			body()
			replies <- n
		}
	}()
	return counted(func(times int) {
		for n := range times {
			requests <- n
			body()
			check(<-replies == n, "wrong reply")
		}
	})(p)
}
