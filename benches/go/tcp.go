package main

import (
	"bytes"
	"net"
)

func init() { register("tcpEcho", tcpEcho) }

func tcpEcho(p Params) Metrics {
	connections, size, listener := p.Arg("connections"), p.Arg("bytes"), listen()
	clients := make(chan net.Conn, connections)
	for range connections {
		clients <- must(net.Dial("tcp", listener.Addr().String()))
		go echoAnswer(must(listener.Accept()), size)
	}
	return p.TimeRounds(func() int {
		joinAll(connections, func() {
			client := <-clients
			echoAsk(client, size, p.Count)
			clients <- client
		})
		return connections * p.Count
	})
}

func echoAnswer(conn net.Conn, size int) {
	buffer := make([]byte, 2*size)
	for {
		length, err := conn.Read(buffer)
		if err != nil {
			return
		}
		must(conn.Write(buffer[:length]))
	}
}

func echoAsk(conn net.Conn, size, trips int) {
	message, buffer := make([]byte, size), make([]byte, 2*size)
	for trip := range trips {
		message[0] = byte(trip)
		must(conn.Write(message))
		check(bytes.Equal(buffer[:must(conn.Read(buffer))], message), "wrong echo")
	}
}
