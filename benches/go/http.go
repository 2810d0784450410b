package main

import (
	"net/http"
	"sync/atomic"
	"time"
)

func init() {
	register("httpHello", func(Params) Metrics { return serveText(func() []byte { return helloBody }) })
	register("httpBlocking", httpBlocking)
}

var helloBody, blockedBody = []byte("Hello, world!"), []byte("Sorry, world!")

func serveText(body func() []byte) Metrics {
	listener, plain := listen(), []string{"text/plain"}
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		// Naming the type saves net/http from guessing it.
		w.Header()["Content-Type"] = plain
		w.Write(body())
	}))
	return serve(listener.Addr())
}

func httpBlocking(p Params) Metrics {
	oneIn, pause := uint64(p.Arg("one_in")), time.Duration(p.Arg("millis"))*time.Millisecond
	var requests atomic.Uint64
	return serveText(func() []byte {
		if scramble(requests.Add(1))%oneIn != 0 {
			return helloBody
		}
		blockThread(pause)
		return blockedBody
	})
}

// scramble picks the same requests as the Rust server's does.
func scramble(n uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	n *= odd
	return (n ^ n>>32) * odd >> 32
}
