package certs

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"time"
)

// NameIn returns a host that a server's certificate is good for, or "" if it names none in full. It makes a handshake in memory,
// since a program's own GetCertificate may rely on any part of a real one.
func NameIn(config *tls.Config) (name string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	near, far := net.Pipe()
	defer near.Close()
	go func() {
		defer far.Close()
		_ = tls.Server(far, config).HandshakeContext(ctx) // the client breaks it off
	}()
	note := func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		hosts := leaf.DNSNames
		for _, ip := range leaf.IPAddresses {
			hosts = append(hosts, ip.String())
		}
		for _, host := range hosts {
			if name == "" && !strings.Contains(host, "*") {
				name = host
			}
		}
		return errors.Join(errors.ErrUnsupported, near.Close()) // closed, since nobody would read an alert
	}
	_ = tls.Client(near, &tls.Config{InsecureSkipVerify: true, VerifyConnection: note}).HandshakeContext(ctx)
	return name
}
