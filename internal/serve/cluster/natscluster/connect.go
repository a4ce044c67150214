package natscluster

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"golang.org/x/time/rate"
)

// parseAddress quotes nothing in its errors: in an address that is malformed, any part may be the password.
func parseAddress(address string) (nodes []*url.URL, err error) {
	if address == embeddedScheme {
		return []*url.URL{{Scheme: embeddedScheme}}, nil
	}
	parts := strings.Split(strings.TrimSuffix(address, insecureMark), ",")
	for i, part := range parts {
		node, err := url.Parse(strings.TrimSuffix(strings.TrimSpace(part), "/"))
		if err != nil || node.Hostname() == "" || node.Path+node.RawQuery+node.Fragment != "" ||
			node.Scheme != "nats" && node.Scheme != "tls" && (node.Scheme != embeddedScheme || len(parts) > 1) {
			return nil, fmt.Errorf("part %d of the cluster's address is malformed: give embedded, embedded://127.0.0.1:PORT, "+
				"or nats://HOST:PORT and tls://HOST:PORT with commas between, and percent-encode any password", i+1)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// name is the address without its secrets.
func (m *member) name() string {
	nodes, _ := parseAddress(m.config.Address)
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = strings.TrimSuffix(node.Scheme+"://"+node.Host, "://")
	}
	return strings.Join(names, ",")
}

// prepare checks the settings and makes options of them. It starts the embedded NATS if there is to be one.
func (m *member) prepare() error {
	nodes, err := parseAddress(m.config.Address)
	if err != nil {
		return err
	}
	m.options = m.baseOptions()
	if node := nodes[0]; node.Scheme == embeddedScheme {
		if m.config.CredentialsFile != "" || m.config.TLS != nil {
			return errors.New("an embedded NATS takes no credentials file and no TLS")
		}
		m.embedded, err = startEmbedded(node, m.log)
		if err != nil {
			return fmt.Errorf("starting NATS at %s: %w", m.name(), err)
		}
		m.options.InProcessServer = m.embedded.server
		m.options.Servers = []string{(&url.URL{Scheme: "nats", User: node.User, Host: embeddedScheme}).String()}
		return nil
	}
	for _, node := range nodes {
		m.options.Servers = append(m.options.Servers, node.String())
	}
	if !strings.HasSuffix(m.config.Address, insecureMark) {
		m.options.CustomDialer = waryDialer{m.options.Timeout}
	}
	m.options.TLSConfig, m.options.Secure = m.config.TLS, m.config.TLS != nil
	if m.config.CredentialsFile != "" {
		return useCredentials(&m.options, m.config.CredentialsFile)
	}
	return nil
}

func (m *member) baseOptions() nats.Options {
	o := nats.GetDefaultOptions()
	o.Name, o.NoEcho, o.NoCallbacksAfterClientClose = "deemster "+m.config.ID, true, true
	// A node that is paused or cut off is left within two beats.
	o.PingInterval, o.MaxPingsOut = m.beat/2, 3
	o.FlusherTimeout, o.ReconnectOnFlusherError = 2*m.beat, true
	o.MaxReconnect, o.IgnoreAuthErrorAbort = -1, true
	o.ReconnectWait, o.ReconnectJitter, o.ReconnectJitterTLS = m.round, m.round, m.round
	// What cannot be sent now would be stale after the outage.
	o.ReconnectBufSize = -1
	o.DisconnectedErrCB = func(_ *nats.Conn, err error) {
		m.limit.Store(0)
		m.log.Warn("lost the connection to NATS", "error", err)
	}
	o.ReconnectedCB = func(conn *nats.Conn) {
		m.limit.Store(conn.MaxPayload())
		m.log.Info("connected to NATS again", "node", conn.ConnectedAddr())
	}
	seldom := &rate.Sometimes{Interval: 10 * time.Second}
	o.AsyncErrorCB = func(_ *nats.Conn, _ *nats.Subscription, err error) {
		seldom.Do(func() { m.log.Warn("NATS reports an error", "error", err) })
	}
	return o
}

// useCredentials tells the two kinds of file apart, because nats.go would send a bare seed as if it were a JWT.
// The file's name is in no error, in case the seed itself was given for it.
func useCredentials(o *nats.Options, file string) error {
	contents, err := os.ReadFile(file)
	if failure, is := errors.AsType[*fs.PathError](err); is {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("reading the cluster's credentials file: %w", err)
	}
	defer clear(contents)
	key, err := nkeys.ParseDecoratedUserNKey(contents)
	if err != nil {
		return errors.New("the cluster's credentials file is neither a .creds file nor a user's NKey seed")
	}
	key.Wipe()
	option := nats.UserCredentials(file)
	if !bytes.Contains(contents, []byte("NATS USER JWT")) {
		option, err = nats.NkeyOptionFromSeed(file)
		if err != nil {
			return err
		}
	}
	return option(o)
}

// connect returns the connection. nats.go mends that by itself, but for a few errors from NATS, which close it.
func (m *member) connect() (*nats.Conn, error) {
	if conn := m.conn.Load(); conn != nil && !conn.IsClosed() {
		return conn, nil
	}
	conn, err := m.options.Connect()
	if err != nil {
		return nil, err
	}
	// NATS tells of a missing permission only after the fact. The probe is an answer that nobody waits for.
	own := m.subjects + m.config.ID
	_, allErr := conn.ChanSubscribe(m.subjects+everyone+".>", m.inbox)
	_, ownErr := conn.ChanSubscribe(own+".>", m.inbox)
	if err := cmp.Or(allErr, ownErr, conn.Publish(own+".answer.0", nil), conn.FlushTimeout(m.dead), conn.LastError()); err != nil {
		conn.Close()
		return nil, err
	}
	m.conn.Store(conn)
	m.limit.Store(conn.MaxPayload())
	return conn, nil
}

// hopeless explains an error that waiting would not mend, and is nil for any other.
func (m *member) hopeless(err error) error {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	conn := m.conn.Load()
	if conn != nil && errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
		err = conn.LastError() // what was refused only timed out
	}
	// In a NATS cluster, a node that has JetStream may for a while have nobody to answer for it.
	starting := conn != nil && is(nats.ErrNoResponders, jetstream.ErrJetStreamNotEnabled) && hasJetStream(conn)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	alert, _ := errors.AsType[*net.OpError](err)
	refusal, _ := errors.AsType[*jetstream.APIError](err)
	switch {
	case starting:
		return nil
	case is(errExposed):
		return fmt.Errorf("refused to talk to NATS at %s: %w", m.name(), errExposed)
	case is(nats.ErrPermissionViolation):
		return fmt.Errorf("NATS at %s does not allow this user enough: %w", m.name(), err)
	case is(nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired, nats.ErrNkeysNotSupported):
		return fmt.Errorf("NATS at %s refuses the credentials: %w", m.name(), err)
	case is(nats.ErrSecureConnWanted, nats.ErrSecureConnRequired) || unverified || alert != nil && alert.Op == "remote error":
		return fmt.Errorf("TLS with NATS at %s failed: %w", m.name(), err)
	case is(nats.ErrNoResponders, jetstream.ErrJetStreamNotEnabled, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("NATS at %s has no JetStream for this account: start nats-server with --jetstream", m.name())
	case refusal != nil && refusal.Code == 400 && refusal.ErrorCode != codeNoPeers && refusal.ErrorCode != jetstream.JSErrCodeStreamNameInUse:
		return fmt.Errorf("NATS at %s refuses the bucket %s: %w", m.name(), m.bucket, err)
	}
	return nil
}

func hasJetStream(conn *nats.Conn) bool {
	has, _ := conn.ConnectedServerJetStream()
	return conn.ConnectedClusterName() != "" && has || !conn.IsConnected()
}
