package main

import "sync"

func init() {
	register("ring", ring)
	register("flowSmall", func(p Params) Metrics {
		return flow(p, func(n int) int { return n }, func(m *int) int { return *m })
	})
	register("flowMedium", func(p Params) Metrics {
		return flow(p, func(n int) [7]int { return [7]int{n, n, n, n, n, n, n} }, func(m *[7]int) int { return m[6] })
	})
	register("flowLarge", func(p Params) Metrics {
		return flow(p, func(n int) (m [32]int) {
			for i := range m {
				m[i] = n
			}
			return m
		}, func(m *[32]int) int { return m[31] })
	})
	register("chanAlone", counted(chanAlone))
	register("selectOver", selectOver)
}

func divCeil(a, b int) int { return (a + b - 1) / b }

func ring(p Params) Metrics {
	tasks, capacity := p.Arg("tasks"), p.Arg("capacity")
	laps := divCeil(p.Count, tasks)
	return p.TimeRounds(func() int {
		first := make(chan int, capacity)
		last := first
		for range tasks - 1 {
			in, out := last, make(chan int, capacity)
			go func() {
				for token := range in {
					out <- token + 1
				}
				close(out)
			}()
			last = out
		}
		token := 0
		for range laps {
			first <- token + 1
			token = <-last
		}
		check(token == laps*tasks, "wrong token")
		close(first)
		<-last
		return token
	})
}

// flow stands in for an unbounded channel with one that holds a whole round.
func flow[M any](p Params, message func(int) M, number func(*M) int) Metrics {
	senders, receivers := p.Arg("senders"), p.Arg("receivers")
	each := divCeil(p.Count, senders)
	capacity := min(p.Arg("capacity"), senders*each)
	return p.TimeRounds(func() int {
		channel, sums := make(chan M, capacity), make([]int, receivers)
		var sending, receiving sync.WaitGroup
		for i := range receivers {
			goIn(&receiving, func() {
				sum := 0
				var m M
				for m = range channel {
					sum += number(&m)
				}
				sums[i] = sum
			})
		}
		for range senders {
			goIn(&sending, func() {
				for n := 1; n <= each; n++ {
					channel <- message(n)
				}
			})
		}
		sending.Wait()
		close(channel)
		receiving.Wait()
		check(sumOf(sums) == senders*triangle(each), "wrong sum")
		return senders * each
	})
}

func chanAlone(count int) {
	channel := make(chan int, 16)
	for n := range count {
		channel <- n
		check(<-channel == n, "wrong message")
	}
}

func selectOver(p Params) Metrics {
	channels, capacity := p.Arg("channels"), p.Arg("capacity")
	each := divCeil(p.Count, channels)
	return p.TimeRounds(func() int {
		var c [8]chan int
		for i := range channels {
			channel := make(chan int, capacity)
			c[i] = channel
			go func() {
				for n := 1; n <= each; n++ {
					channel <- n
				}
			}()
		}
		sum := 0
		for range channels * each {
			var n int
			if channels == 2 {
				select {
				case n = <-c[0]:
				case n = <-c[1]:
				}
			} else {
				select {
				case n = <-c[0]:
				case n = <-c[1]:
				case n = <-c[2]:
				case n = <-c[3]:
				case n = <-c[4]:
				case n = <-c[5]:
				case n = <-c[6]:
				case n = <-c[7]:
				}
			}
			sum += n
		}
		check(sum == channels*triangle(each), "wrong sum")
		return channels * each
	})
}

// goIn runs body in a goroutine that the group counts.
func goIn(group *sync.WaitGroup, body func()) {
	group.Add(1)
	go func() {
		body()
		group.Done()
	}()
}
