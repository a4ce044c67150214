# What the targets need and the machine lacks is unpacked into a cache, without root.

PKGS      ?= ./...
TESTFLAGS ?=
FUZZTIME  ?= 10s

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/deemster

export PATH := $(PATH):$(CACHE)/bin

# These run without the race detector, which makes them several times slower. They are simulations on one goroutine, or
# programs on top of the packages that do run under it. `make test PLAIN=` spares none.
PLAIN ?= ./bench/... ./examples/... ./cmd/... ./internal/cli/... ./clients/godot ./clients/js ./deemstertest ./geom \
	./check ./seat ./internal/testkit/simtest ./internal/testkit/doctest ./internal/testkit/fakegodot ./internal/gateway/defs \
	./internal/protocol/native ./internal/protocol/native/wire ./internal/protocol/native/mirror ./internal/protocol/godot/... \
	./internal/transport/enet/... ./internal/persist/save ./internal/core/interest

# The Go tests of the C# client have a target of their own.
csharp = $(shell go list ./clients/csharp)
chosen = $(filter-out $(csharp),$(or $(shell go list $(PKGS)),$(error PKGS names no package)))
spared = $(if $(PLAIN),$(shell go list $(PLAIN)))

# The checks need nothing that a debugger reads. What they build in turn inherits the flags, and so shares the cache.
test-plain test-race test-csharp lint typecheck cross: export GOFLAGS := $(shell go env GOFLAGS) -gcflags=all=-dwarf=false -ldflags=-w
test-race: export CGO_ENABLED := 1

# SQLite and its C library are translated C, whose memory is outside Go's heap, where the race detector does not look.
# Instrumented, they would only be several times slower. The driver around them is instrumented.
race = -race $(foreach translated,modernc.org/sqlite/lib modernc.org/libc/...,-gcflags='$(translated)=-race=false -dwarf=false')

.PHONY: test test-plain test-race test-js test-csharp programs compiler
.PHONY: lint lint-gdscript lint-js format-js lint-csharp format-csharp typecheck cross fuzz bench soak dist

test: test-js test-csharp test-plain test-race

# go-test takes packages and flags. Most packages spend their time waiting for frames and leases, so more run at a time than
# a small machine has cores.
go-test = $(if $1,GODOT=$${GODOT:-$$(tools/install-godot)} && POSTGRES=$${POSTGRES:-$$(tools/install-postgres)} && \
	export GODOT POSTGRES && GORACE=atexit_sleep_ms=0 go test $2 -vet=off -p 3 -timeout 20m $(TESTFLAGS) $1)

test-plain: programs
	@$(call go-test,$(filter $(spared),$(chosen)))

test-race: programs compiler
	@$(call go-test,$(filter-out $(spared),$(chosen)),$(race))

# OpenSSL is the DTLS client that is not ours.
programs:
	@tools/install-program '$(CACHE)' openssl
	@tools/install-program '$(CACHE)' pgbouncer
	@test -n "$$CHROMIUM" || tools/install-chromium >/dev/null

# The race detector needs a C compiler.
compiler:
	@tools/install-program '$(CACHE)' gcc

test-js:
	tools/with-node npm --prefix clients/js test

# Its build has the analyzers on, and warnings as errors.
test-csharp: programs
	@$(call go-test,$(csharp))

lint:
	tools/lint-go $(PKGS)

lint-gdscript:
	tools/lint-gdscript

lint-js:
	tools/with-node biome ci --error-on-warnings
	tools/with-node tsc -p tools/tsconfig.json

format-js:
	tools/with-node biome check --write

format-cs = tools/with-dotnet dotnet format whitespace . --folder --include clients/csharp/Deemster/ clients/csharp/tests/ examples/tictactoe/csharp/Program.cs

lint-csharp:
	$(format-cs) --verify-no-changes

# It also gives each new file of the Unity package its .meta.
format-csharp:
	$(format-cs)
	go test -vet=off ./clients/csharp -run ItsMeta -update-meta

typecheck:
	go run ./tools/typecheck windows/amd64 $(PKGS)
	go run ./tools/typecheck darwin/arm64 $(PKGS)

cross:
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' $(PKGS)
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l -dwarf=false' $(PKGS)

fuzz:
	tools/fuzz $(FUZZTIME) $(PKGS)

# PEERS is the folder of the harness that runs Godot and Colyseus. BENCHFLAGS=-h lists the flags.
bench:
	go run ./bench/report $(if $(PEERS),-peers '$(PEERS)') $(BENCHFLAGS)

# SOAKFLAGS=-h lists the flags.
soak:
	go run ./bench/soak $(SOAKFLAGS)

# Both need programs from Debian that the tests do not: nginx; and iproute2 and tcpdump, with root.
.PHONY: trial-proxy trial-capture
trial-proxy:
	go test -tags trial -count=1 -run TestNginx ./clients

trial-capture:
	@tools/with-node true
	go build -o '$(CACHE)/trial/' ./cmd/deemster ./examples/shooter
	GODOT=$${GODOT:-$$(tools/install-godot)} DEEMSTER='$(CACHE)/trial/deemster' SHOOTER='$(CACHE)/trial/shooter' \
		go test -tags trial -count=1 -v -exec '$(CURDIR)/tools/two-hosts' -run TestCapture ./clients

# The tests of each package that opens a page, with Firefox for Chromium.
.PHONY: trial-firefox trial-wine
with-pages = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' $(PKGS) | awk '/testkit\/browsertest/ {print $$1}')
trial-firefox: TESTFLAGS += -count=1 -p 1
trial-firefox: programs
	@test -n "$$FIREFOX" || tools/install-program '$(CACHE)' firefox-esr
	@export FIREFOX=$${FIREFOX:-firefox-esr}; $(call go-test,$(or $(with-pages),$(error no test in PKGS opens a page)))

# Without their paths, the packages that are compiled here also serve the Go that runs under Wine.
trial-wine: export GOFLAGS := -trimpath -gcflags=all=-dwarf=false -ldflags=-w
trial-wine:
	tools/build-for-wine '$(CACHE)/trial/windows'
	WINE=$${WINE:-$$(tools/install-wine)} WINDOWS_PROGRAMS='$(CACHE)/trial/windows' \
		go test -vet=off -tags trial -count=1 -v -timeout 1h -run TestWine $(TESTFLAGS) ./cmd/deemster

# A release, in dist/. Its version is that of clients/js/package.json.
dist:
	@tools/install-program '$(CACHE)' zip
	tools/with-node tools/dist
