package natscluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/deemster/deemster/internal/testkit/certtest"
	"github.com/deemster/deemster/internal/testkit/porttest"
)

// secret is in every password and token of these tests. NKey seeds start with SU.
const secret = "hush"

// refused joins, and expects an error that says something, and no secret anywhere.
func (h *host) refused(t *testing.T, says string, secrets ...string) {
	t.Helper()
	err := h.try(t, testPace(quick))
	if err == nil || !strings.Contains(err.Error(), says) || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%s gave %v, which is not a prompt %q", h.config.Address, err, says)
		return
	}
	for _, secret := range append(secrets, secret) {
		if strings.Contains(err.Error()+h.logged(), secret) {
			t.Errorf("a secret is in %v, or in %s", err, h.logged())
		}
	}
}

func fileOf(t *testing.T, contents []byte) string {
	path := filepath.Join(t.TempDir(), "credentials")
	must(0, os.WriteFile(path, contents, 0o600))(t)
	return path
}

func withFile(s *server.Server, file string) *host {
	h := newHost("A", s.ClientURL())
	h.config.CredentialsFile = file
	return h
}

func TestMalformedAddresses(t *testing.T) {
	for _, address := range []string{
		"", "hush", "127.0.0.1:1", "http://a:hush@127.0.0.1:1", "nats://", "nats://a:hush/x@127.0.0.1:1", "nats://hush#@127.0.0.1:1",
		"nats://a:hush%zz@127.0.0.1:1", "nats://a:hush,hush@127.0.0.1:1", "nats://127.0.0.1:1,", "nats://127.0.0.1:1?token=hush",
		"embedded://127.0.0.1:1,nats://127.0.0.1:1", "embedded,embedded",
	} {
		newHost("A", address).refused(t, "malformed")
	}
	newHost("a.b", "embedded").refused(t, "capital letters")
}

func TestPasswordAndToken(t *testing.T) {
	t.Parallel()
	host := startNATS(t, func(o *server.Options) { o.Username, o.Password = "game", "hush,/@" }).Addr().String()
	newHost("A", "nats://game:hush%2C%2F%40@"+host).join(t, slow)
	newHost("B", "nats://game:hush@"+host).refused(t, "refuses the credentials")
	newHost("B", "nats://"+host).refused(t, "refuses the credentials")

	s := startNATS(t, func(o *server.Options) { o.Authorization = secret })
	a := newHost("A", "nats://hush@"+s.Addr().String()).join(t, quick)
	newHost("B", "nats://hush2@"+s.Addr().String()).refused(t, "refuses the credentials")
	s.Shutdown()
	eventually(t, "A has given its reasons", func() bool { return strings.Contains(a.logged(), "still without") })
	if strings.Contains(a.logged(), secret) {
		t.Errorf("the token is in %s", a.logged())
	}
}

func TestNKeyFile(t *testing.T) {
	t.Parallel()
	user, other := must(nkeys.CreateUser())(t), must(nkeys.CreateUser())(t)
	s := startNATS(t, func(o *server.Options) { o.Nkeys = []*server.NkeyUser{{Nkey: must(user.PublicKey())(t)}} })
	seed, wrong := must(user.Seed())(t), must(other.Seed())(t)
	withFile(s, fileOf(t, append(seed, '\n'))).join(t, slow)
	withFile(s, fileOf(t, wrong)).refused(t, "refuses the credentials", string(wrong))
	withFile(s, fileOf(t, []byte(secret))).refused(t, "neither")
	withFile(s, string(wrong)).refused(t, "reading the cluster's credentials file", string(wrong))
}

func TestCredsFile(t *testing.T) {
	t.Parallel()
	operator, resolver := must(nkeys.CreateOperator())(t), new(server.MemAccResolver)
	newAccount := func(storage int64) nkeys.KeyPair {
		key := must(nkeys.CreateAccount())(t)
		claims := jwt.NewAccountClaims(must(key.PublicKey())(t))
		claims.Limits.DiskStorage = storage
		must(0, resolver.Store(claims.Subject, must(claims.Encode(operator))(t)))(t)
		return key
	}
	system, game, plain := newAccount(0), newAccount(jwt.NoLimit), newAccount(0)
	s := startNATS(t, func(o *server.Options) {
		o.TrustedKeys, o.AccountResolver = []string{must(operator.PublicKey())(t)}, resolver
		o.SystemAccount = must(system.PublicKey())(t)
	})
	userOf := func(account nkeys.KeyPair, denied ...string) (h *host, token, seed string) {
		key := must(nkeys.CreateUser())(t)
		claims := jwt.NewUserClaims(must(key.PublicKey())(t))
		claims.Pub.Deny.Add(denied...)
		token, seed = must(claims.Encode(account))(t), string(must(key.Seed())(t))
		return withFile(s, fileOf(t, must(jwt.FormatUserConfig(token, []byte(seed)))(t))), token, seed
	}
	h, _, _ := userOf(game)
	h.join(t, slow)
	h, token, seed := userOf(must(nkeys.CreateAccount())(t))
	h.refused(t, "refuses the credentials", token, seed)
	h, token, seed = userOf(plain)
	h.refused(t, "no JetStream", token, seed)
	for _, denied := range []string{"deemster.>", "$KV.>"} {
		h, token, seed = userOf(game, denied)
		h.refused(t, "does not allow", token, seed)
	}
}

func TestTLSWithOwnAuthorityAndClientCertificate(t *testing.T) {
	t.Parallel()
	node, client := certtest.ECDSA(t), certtest.ECDSA(t)
	trusting := func(id certtest.Identity) *x509.CertPool {
		pool := x509.NewCertPool()
		pool.AppendCertsFromPEM(must(os.ReadFile(id.Path))(t))
		return pool
	}
	s := startNATS(t, func(o *server.Options) {
		o.TLSTimeout = 60
		o.TLSConfig = &tls.Config{Certificates: []tls.Certificate{node.Certificate}, ClientCAs: trusting(client), ClientAuth: tls.RequireAndVerifyClientCert}
	})
	with := func(s *server.Server, config *tls.Config) *host {
		h := newHost("A", strings.Replace("tls://"+s.Addr().String(), "127.0.0.1", "localhost", 1))
		h.config.TLS = config
		return h
	}
	certificates := []tls.Certificate{client.Certificate}
	with(s, &tls.Config{RootCAs: trusting(node), Certificates: certificates}).join(t, slow)
	with(s, &tls.Config{RootCAs: trusting(client), Certificates: certificates}).refused(t, "unknown authority")
	with(s, &tls.Config{RootCAs: trusting(node)}).refused(t, "TLS with NATS")
	with(startNATS(t, nil), nil).refused(t, "TLS with NATS")
}

func TestNoJetStream(t *testing.T) {
	t.Parallel()
	newHost("A", startNATS(t, func(o *server.Options) { o.JetStream = false }).ClientURL()).refused(t, "--jetstream")
}

func TestJoinWaitsForNATSUntilItsContextEnds(t *testing.T) {
	t.Parallel()
	proxy := proxyTo(t, startNATS(t, nil))
	proxy.Cut()
	for _, comes := range []bool{false, true} {
		h, joined := newHost("A", "nats://game:hush@"+proxy.Host()), make(chan error, 1)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() {
			c, err := Join(ctx, h.config)
			if err == nil {
				c.Close()
			}
			joined <- err
		}()
		eventually(t, "it says that it waits", func() bool { return strings.Contains(h.logged(), "waiting for NATS") })
		if comes {
			proxy.Restore()
			must(0, <-joined)(t)
			continue
		}
		cancel()
		if err := <-joined; !errors.Is(err, context.Canceled) || strings.Contains(err.Error()+h.logged(), secret) {
			t.Errorf("%v, %s", err, h.logged())
		}
	}
}

func TestEmbedded(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	alone := newHost("A", "embedded").hold(1, "main").join(t, slow)
	if at := alone.embedded.server.Addr(); at != nil {
		t.Errorf("it listens at %v", at)
	}

	host := porttest.Address(t)
	taken := must(net.Listen("tcp", host))(t)
	newHost("A", "embedded://hush@"+host).refused(t, "listen")
	taken.Close()
	a := newHost("A", "embedded://hush@"+host).hold(1, "main").join(t, slow)
	b := newHost("B", "nats://hush@"+host).join(t, slow)
	eventually(t, "B finds the room", b.finds("main", "A", 1))
	if answer, err := a.Ask(t.Context(), "B", []byte("?")); string(answer) != "B?" {
		t.Errorf("%q, %v", answer, err)
	}
	newHost("C", "nats://"+host).refused(t, "refuses the credentials")
	for _, address := range []string{"embedded://0.0.0.0:4222", "embedded://127.0.0.1", "embedded://127.0.0.1:0"} {
		newHost("A", address).refused(t, "only on loopback")
	}
	withTLS := newHost("A", "embedded")
	withTLS.config.TLS = new(tls.Config)
	withTLS.refused(t, "no TLS")
	if left := must(os.ReadDir(folder))(t); len(left) > 0 {
		t.Errorf("a kill would leave %v", left)
	}
}
