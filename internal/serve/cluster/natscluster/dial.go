package natscluster

import (
	"errors"
	"net"
	"time"

	"github.com/deemster/deemster/internal/transport/sniff"
	"github.com/deemster/deemster/internal/transport/trust"
)

const insecureMark = "#" + trust.Insecure

var errExposed = errors.New("its address is public and the connection is not encrypted: use tls://, or end the cluster's address with " + insecureMark)

// A waryDialer sends a public address nothing but TLS. The scheme would not tell: nats.go also turns to TLS if a node asks for that,
// and goes on to nodes that it has only been told of.
type waryDialer struct{ timeout time.Duration }

// Dial implements nats.CustomDialer.
func (d waryDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, d.timeout)
	if err != nil || !trust.LeadsToPublic(conn) {
		return conn, err
	}
	return &onlyTLS{Conn: conn}, nil
}

type onlyTLS struct {
	net.Conn
	began bool
}

func (c *onlyTLS) Write(p []byte) (int, error) {
	if !c.began {
		if !sniff.StartsTLS(p) {
			return 0, errExposed
		}
		c.began = true
	}
	return c.Conn.Write(p)
}
