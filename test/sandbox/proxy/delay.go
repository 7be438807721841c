package proxy

import (
	"bytes"
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Delay is a TCP relay that makes a server on loopback seem far away. It limits no bandwidth.
type Delay struct {
	URL string

	roundTrip atomic.Int64
	stop      context.CancelFunc
}

// StartDelay returns a relay to an https URL on loopback.
func StartDelay(url string, roundTrip time.Duration) (*Delay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	d := &Delay{URL: "https://" + listener.Addr().String(), stop: stop}
	d.SetRoundTrip(roundTrip)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go d.relay(ctx, client, strings.TrimPrefix(url, "https://"))
		}
	}()
	return d, nil
}

// SetRoundTrip changes the delay, for open connections too.
func (d *Delay) SetRoundTrip(roundTrip time.Duration) {
	d.roundTrip.Store(int64(roundTrip))
}

// Close ends the relay and its connections.
func (d *Delay) Close() {
	d.stop()
}

func (d *Delay) relay(ctx context.Context, client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	time.Sleep(time.Duration(d.roundTrip.Load())) // TCP's own handshake.
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	var both sync.WaitGroup
	both.Go(func() { d.carry(server, client) })
	both.Go(func() { d.carry(client, server) })
	both.Wait()
}

// carry delivers each chunk half a round trip after it was read. Reading goes on meanwhile, so delays do not add up.
func (d *Delay) carry(to, from net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan chunk, 1024)
	go func() {
		defer close(underWay)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			underWay <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(time.Duration(d.roundTrip.Load()) / 2)}
		}
	}()
	for c := range underWay {
		time.Sleep(time.Until(c.due))
		if _, err := to.Write(c.data); err != nil {
			_ = from.Close()
		}
	}
	_ = to.Close()
}
