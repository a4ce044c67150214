package deemster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster/godot"
	"github.com/deemster/deemster/internal/serve/cluster"
	"github.com/deemster/deemster/internal/serve/flags"
	"github.com/deemster/deemster/internal/testkit/certtest"
)

// codeOnly says why a field has no flag.
var codeOnly = map[string]string{
	"OnListen": "a function", "OnAdmin": "a function", "Audit": "a function", "Local": "a way in from this process",
	"Godot": "bindings; Main has --godot-manifest", "adjust": "how a gateway or a guard adds its part", "Config.Rooms": "a way in from this process",
	"Routes": "functions", "OnPinned": "a function", "announce": "where a command prints",
}

func fullConfig() Config {
	config := Config{Godot: godot.NewProject(nil), Store: new(Store)}
	config.Store.source().Join = func(context.Context, cluster.Config) (cluster.Cluster, error) { return cluster.Alone, nil }
	return config
}

// configure loads a command line into a config, and returns the help and the log that it has then written.
func configure(config *Config, args ...string) (*strings.Builder, error) {
	line, out := flag.NewFlagSet("", flag.ContinueOnError), new(strings.Builder)
	line.SetOutput(out)
	load := config.Flags(line)
	return out, errors.Join(line.Parse(args), load())
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func certificateFiles(t *testing.T) (cert, key string) {
	t.Helper()
	identity := certtest.ECDSA(t)
	der, err := x509.MarshalPKCS8PrivateKey(identity.Certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return identity.Path, fileWith(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
}

// setFields names the fields of a config and of its limits that differ from fullConfig's.
func setFields(config Config) (set, all []string) {
	if config.Godot = nil; config.Store.source().Address == "" {
		config.Store = nil
	}
	for _, of := range []any{config, config.Limits, config.Cluster, config.ACME} {
		for field, value := range reflect.ValueOf(of).Fields() {
			if field.Name == "Limits" || field.Name == "Cluster" || field.Name == "ACME" {
				continue
			}
			name := field.Name
			if field.Type == reflect.TypeFor[*Rooms]() {
				name = "Config.Rooms" // Limits has one too
			}
			all = append(all, name)
			if !value.IsZero() {
				set = append(set, name)
			}
		}
	}
	return set, all
}

func TestEverySettingIsAFlagAndAVariableInTheManual(t *testing.T) {
	manual, err := os.ReadFile("docs/reference/running.md")
	if err != nil {
		t.Fatal(err)
	}
	cert, key := certificateFiles(t)
	samples := map[string]string{
		"": "true", "address": "127.0.0.1:9", "time": "3s", "file": cert, "folder": t.TempDir(), "method": "jwt", "level": "warn", "format": "json",
		"HOST:PORT": "a.example:7000", "URL": "wss://a.example", "name": "a.example",
	}
	line, covered := flag.NewFlagSet("", flag.PanicOnError), map[string]bool{}
	new(fullConfig()).Flags(line)
	line.VisitAll(func(f *flag.Flag) {
		t.Run(f.Name, func(t *testing.T) {
			if !strings.Contains(string(manual), "`--"+f.Name+"`") {
				t.Error("docs/reference/running.md lacks it")
			}
			placeholder, _ := flag.UnquoteUsage(f)
			given := map[string]string{f.Name: "7"}
			if sample, found := samples[placeholder]; found {
				given[f.Name] = sample
			}
			if group, part, _ := strings.Cut(f.Name, "-"); group == "jwt" || group == "steam" || group == "nakama" {
				given["login"] = group
			} else if group == "guests" {
				given["login"] = "jwt"
			} else if part == "cert" || part == "key" {
				given = map[string]string{group + "-cert": cert, group + "-key": key}
			}
			var args []string
			for name, value := range given {
				args = append(args, "--"+name+"="+value)
			}
			flagged, inherited := fullConfig(), fullConfig()
			_, flagErr := configure(&flagged, args...)
			for name, value := range given {
				t.Setenv(flags.Variable(name), value)
			}
			_, variableErr := configure(&inherited)
			byFlag, _ := setFields(flagged)
			if byVariable, _ := setFields(inherited); len(byFlag) != 1 || !slices.Equal(byFlag, byVariable) {
				t.Fatalf("the flag set %v (%v), and the variable %v (%v)", byFlag, flagErr, byVariable, variableErr)
			}
			covered[byFlag[0]] = true
		})
	})
	_, all := setFields(fullConfig())
	for _, field := range all {
		if _, exempt := codeOnly[field]; covered[field] == exempt {
			t.Errorf("%s needs either a flag or an entry in codeOnly", field)
		}
	}
}

func TestFlagBeatsVariableBeatsCode(t *testing.T) {
	t.Setenv("DEEMSTER_LISTEN", "no address, and never looked at")
	t.Setenv("DEEMSTER_ROOM", "variable")
	t.Setenv("DEEMSTER_LEASE", "")
	t.Setenv("DEEMSTER_ORIGIN", "variable")
	t.Setenv("DEEMSTER_ADMIN", ":1")
	t.Setenv("DEEMSTER_STORE", "variable.db")
	t.Setenv("DEEMSTER_ADMIN_TOKEN", "variable")
	cert, key := certificateFiles(t)
	ownStore, ownTLS := new(Store), &tls.Config{MinVersion: tls.VersionTLS13}
	c := Config{Listen: ":1", Room: "code", Lease: time.Minute, Origins: []string{"code"}, Store: ownStore, TLS: ownTLS}
	log, err := configure(&c, "--listen=:2", "--origin=a,b", "--origin=c", "--admin=", "--admin-token-file", fileWith(t, "flag\n"),
		"--log-level=warn", "--log-format=json", "--tls-cert", cert, "--tls-key", key)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(c.Listen, c.Room, c.Lease, c.Origins, c.Admin == "", c.AdminToken, c.Store.source().Address, c.TLS.MinVersion, c.TLS.GetCertificate != nil)
	if want := ":2 variable 1m0s [a b c] true flag variable.db 772 true\n"; got != want || ownStore.source().Address != "" || ownTLS.GetCertificate != nil {
		t.Errorf("got %swant %sand the code's own store and TLS unchanged", got, want)
	}
	c.Log.Info("quiet")
	if c.Log.Warn("loud"); strings.Contains(log.String(), "quiet") || !strings.Contains(log.String(), `"msg":"loud"`) {
		t.Error(log)
	}
}

func TestProxiesComeFromTheFlagAndABadOneStopsTheStart(t *testing.T) {
	c := Config{Listen: "127.0.0.1:0"}
	if _, err := configure(&c, "--proxy=127.0.0.1,::1", "--proxy=10.0.0.0/24"); err != nil || fmt.Sprint(c.Proxies) != "[127.0.0.1 ::1 10.0.0.0/24]" {
		t.Errorf("got %v, %v", c.Proxies, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c.Proxies = []string{"nginx"}
	if err := Serve(ctx, NewGame("g"), c); !strings.HasPrefix(fmt.Sprint(err), `Config.Proxies: "nginx" is not`) {
		t.Errorf("got %v", err)
	}
}

func TestABadValueNamesItsFlagOrVariable(t *testing.T) {
	for name, value := range map[string]string{
		"listen": "7000", "admin": "host", "seed": "-1", "native": "maybe", "lease": "1ms", "limit-rewind": "11s", "limit-timeout": "30",
		"limit-connections": "-1", "log-level": "loud", "log-format": "xml", "login": "telepathy", "jwt-issuer": "us", "origin": "[",
		"proxy": "0.0.0.0/0", "web": "absent", "tls-cert": "alone", "dtls-key": "alone", "admin-token-file": fileWith(t, " \n"),
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := configure(new(fullConfig()), "--"+name+"="+value); !strings.HasPrefix(fmt.Sprint(err), "--"+name+": ") {
				t.Errorf("the flag gave %v", err)
			}
			t.Setenv(flags.Variable(name), value)
			if _, err := configure(new(fullConfig())); !strings.HasPrefix(fmt.Sprint(err), "$"+flags.Variable(name)+": ") {
				t.Errorf("the variable gave %v", err)
			}
		})
	}
	for _, name := range []string{"--room", "--store", "--listen"} {
		if _, err := configure(new(fullConfig()), name+"="); !strings.HasPrefix(fmt.Sprint(err), name+": ") {
			t.Errorf("an empty %s gave %v", name, err)
		}
	}
}

func TestHelpAndErrorsShowNoSecret(t *testing.T) {
	for _, name := range []string{"ADMIN_TOKEN", "JWT_SECRET", "STEAM_KEY", "NAKAMA_KEY", "STORE"} {
		t.Setenv("DEEMSTER_"+name, "hunter2")
	}
	t.Setenv("DEEMSTER_ADMIN_TOKEN_FILE", fileWith(t, "hunter2"))
	c := fullConfig()
	c.AdminToken, c.Store.source().Address = "hunter2", "postgres://me:hunter2@db"
	help, err := configure(&c, "--help")
	if said := fmt.Sprint(help, err); strings.Contains(said, "hunter2") || !strings.Contains(said, "$DEEMSTER_ADMIN_TOKEN_FILE is set too") {
		t.Error(said)
	}
}

func TestAProgramKeepsItsOwnFlag(t *testing.T) {
	t.Setenv("DEEMSTER_SEED", "5")
	var c Config
	line := flag.NewFlagSet("", flag.PanicOnError)
	own, load := line.String("seed", "", ""), c.Flags(line)
	if err := errors.Join(line.Parse([]string{"--seed=acorn"}), load()); err != nil || *own != "acorn" || c.Seed != 5 {
		t.Error(err, *own, c.Seed)
	}
}
