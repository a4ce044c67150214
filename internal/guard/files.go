package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/deemster/deemster/internal/gateway/defs"
	"github.com/deemster/deemster/internal/guard/learn"
	"github.com/deemster/deemster/internal/protocol/godot/manifest"
	"github.com/deemster/deemster/internal/util/clock"
)

// rulesFile has the rules as the file last gave them without a fault, or nil if there is no file.
type rulesFile struct {
	atomic.Pointer[defs.Rules]
	path    string
	project *manifest.Manifest
	log     *slog.Logger
	text    []byte
}

// ReadRules reads a rules file as Serve does. The manifest's path may be empty.
func ReadRules(path, manifest string) (*defs.Rules, error) {
	project, err := readManifest(manifest)
	if err != nil {
		return nil, err
	}
	f, err := loadRules(path, project, slog.Default())
	if err != nil {
		return nil, err
	}
	return f.Load(), nil
}

func loadRules(path string, project *manifest.Manifest, log *slog.Logger) (f *rulesFile, err error) {
	f = &rulesFile{path: path, project: project, log: log}
	if path == "" {
		return f, nil
	}
	f.text, err = defs.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the rules in %s: %w", path, err)
	}
	if err := f.parse(); err != nil {
		return nil, fmt.Errorf("the rules do not load:\n%w", err)
	}
	return f, nil
}

func (f *rulesFile) parse() error {
	rules, err := defs.ParseRules(f.path, f.text, f.project)
	if err == nil {
		f.Store(rules)
	}
	return err
}

// follow reads the file again whenever it has changed, until stop.
func (f *rulesFile) follow() (stop func()) {
	const lookEvery = 500 * time.Millisecond
	ctx, cancel := context.WithCancel(context.Background())
	ended := clock.Start(clock.Real, func() {
		for f.path != "" && clock.Sleep(ctx, clock.Real, lookEvery) {
			f.reload()
		}
	})
	return func() {
		cancel()
		<-ended
	}
}

func (f *rulesFile) reload() {
	text, err := defs.ReadFile(f.path)
	if bytes.Equal(text, f.text) {
		return
	}
	f.text = text
	if err == nil {
		err = f.parse()
	}
	if err != nil {
		f.log.Error("the changed rules do not load, so the last ones stay", "file", f.path, "error", err)
	} else {
		f.log.Info("the rules were reloaded", "file", f.path)
	}
}

// checkDraft finds out before anyone plays whether the draft can be written.
func checkDraft(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is not overwritten: remove it, or give --learn another name", path)
	}
	if err != nil {
		return fmt.Errorf("cannot write the rules: %w", err)
	}
	return errors.Join(file.Close(), os.Remove(path))
}

func (g *guard) writeDraft(project *manifest.Manifest) error {
	path, log := g.config.Learn, g.config.Server.Log
	text, count := g.learner.Draft(project)
	if count == 0 {
		log.Warn("no client has sent anything, so no rules were drafted")
		return nil
	}
	if err := os.WriteFile(path, text, 0o644); err != nil {
		return fmt.Errorf("cannot write the rules: %w", err)
	}
	log.Info("drafted the rules: read them, and then give them to --rules", "file", path, "rules", count)
	if bytes.Contains(text, []byte(learn.TooBrief)) {
		log.Warn("something moved too little to learn its speed, and so has no limit: delete the rules, and play for a minute")
	}
	return nil
}
