package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	poolSize = 8
	// hostTimeout is how long one of several hosts may take to connect, unless the address has a connect_timeout.
	// Without it a silent host would use up every attempt, and the next would never be tried.
	hostTimeout = 2 * time.Second
	// readOnlyCode is the SQLSTATE of a write on a server that takes none.
	readOnlyCode = "25006"

	addressHint = "in a URL's password, write @ as %40, / as %2F, ? as %3F, % as %25 and a space as %20; " +
		"after keyword=, put a value that is empty or has spaces in single quotes"
)

// strayPassword matches the slips after which the driver would take a password, or part of one, for a host or a
// name, and so quote it in errors: a bare @, / or ? before a URL's last @, and an empty value before password=.
var strayPassword = regexp.MustCompile(`(?s)^postgres(ql)?://.*[@/?].*@|(^|\s)\w+\s*=\s+(ssl)?password\s*=`)

// postgresPool keeps no state in a session, so it works through a pooler in transaction mode.
type postgresPool struct{ db *sql.DB }

func connectPostgres(address string, create bool) (*Store, error) {
	if strayPassword.MatchString(address) {
		return nil, errors.New("the store's address is ambiguous: " + addressHint)
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, fmt.Errorf("the store's address is malformed: %s (%s)", withoutAddress(err), addressHint)
	}
	// The driver's default is named prepared statements, which belong to a session.
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	hosts := hostsOf(config)
	if config.ValidateConnect == nil && (create || len(hosts) > 1) {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	if config.ConnectTimeout == 0 && len(hosts) > 1 {
		config.ConnectTimeout = hostTimeout
	}
	guardPassword(&config.Config)
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	name := url.URL{Scheme: "postgres", User: url.User(config.User), Host: strings.Join(hosts, ","), Path: config.Database}
	return &Store{db: postgresPool{db}, dialect: &postgres, name: name.String()}, nil
}

func hostsOf(config *pgx.ConnConfig) []string {
	hosts := []string{net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))}
	for _, next := range config.Fallbacks {
		hosts = append(hosts, net.JoinHostPort(next.Host, strconv.Itoa(int(next.Port))))
	}
	return slices.Compact(hosts) // a host is there twice if it is tried with and without TLS
}

// withoutAddress gives the driver's reason for refusing an address. The whole error quotes the address, and its
// cause may quote a piece, in which the driver cannot always find the password.
func withoutAddress(err error) string {
	parsing, ok := errors.AsType[*pgconn.ParseConfigError](err)
	if !ok {
		return "the driver refuses it"
	}
	parsing.ConnString = ""
	reason := strings.TrimPrefix(parsing.Error(), "cannot parse ``: ")
	_, aboutAFile := errors.AsType[*fs.PathError](err)
	if cause := parsing.Unwrap(); cause != nil && !aboutAFile {
		reason = strings.TrimSuffix(reason, " ("+cause.Error()+")")
	}
	return reason
}

func (postgresPool) adopt(context.Context) error { return nil }

// use closes the idle connections when their server has turned read-only or silent, so that the next attempt looks
// for the primary afresh.
func (p postgresPool) use(ctx context.Context, work func(*sql.DB) error) error {
	err := work(p.db)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	readOnly := refused && refusal.Code == readOnlyCode
	silent := err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if readOnly || silent {
		p.db.SetMaxIdleConns(0)
		p.db.SetMaxIdleConns(poolSize)
	}
	return err
}

func (p postgresPool) view(ctx context.Context, work func(*sql.DB) error) error {
	return p.use(ctx, work)
}

func (p postgresPool) Close() error { return p.db.Close() }
