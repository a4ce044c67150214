package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// rescuedMark follows the file's name in that of a rescued copy.
const rescuedMark = ".rescued-"

// heldFile is a file, and the path that it had. The zero heldFile is none.
type heldFile struct {
	path string
	info os.FileInfo
}

func holdFile(path string) (heldFile, error) {
	info, err := os.Stat(path)
	return heldFile{path, info}, err
}

func (h heldFile) inPlace() bool {
	now, err := os.Stat(h.path)
	return err == nil && os.SameFile(now, h.info)
}

// inPlace reports whether the files that are open are at their paths. Nothing is watched before adopt.
func (f *sqliteFile) inPlace() bool {
	// Windows lets nobody delete or move a file that SQLite has open. To compare files there would open them without sharing.
	if f.main.info == nil || runtime.GOOS == "windows" {
		return true
	}
	return f.anchor != nil && f.main.inPlace() && f.log.inPlace() && f.logIndex.inPlace()
}

// checkFiles fails unless the next start would find what is committed now. It saves what can be saved.
func (f *sqliteFile) checkFiles() error {
	if f.inPlace() {
		f.rescued = heldFile{} // the next write outdates any copy
		return nil
	}
	f.views.Lock()
	defer f.views.Unlock()
	// A caller's deadline must not break off a rescue, which may be the only one that there is time for.
	ctx := context.Background()
	switch {
	case f.anchor == nil: // reopening has failed
		return f.reopen(ctx)
	case f.main.inPlace():
		return f.mendLog(ctx)
	case f.rescuedIsInPlace():
		return f.reopen(ctx)
	default:
		return f.leaveFile(ctx)
	}
}

// mendLog moves a lost log's contents into the file, and starts a new one. It gives an error even if that works, so
// that the cause is reported.
func (f *sqliteFile) mendLog(ctx context.Context) error {
	cause := fmt.Sprintf("the write-ahead log of %s (its -wal or -shm file) was deleted or replaced while in use", f.path)
	outcome := "its contents were recovered, and nothing is lost"
	var err error
	if info, missing := os.Stat(f.log.path); missing == nil && info.Size() > 0 && !f.log.inPlace() {
		// Two logs that are laid over one file would damage it.
		err = f.rescue(ctx)
		outcome = "another program has begun a new one, and the saves as they were before that are in " + f.rescued.path
	} else {
		err = f.retireLog(ctx)
	}
	if err == nil {
		err = f.reopen(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s, and cannot be recovered yet: %w", cause, err)
	}
	return fmt.Errorf("%s: %s", cause, outcome)
}

// leaveFile copies a file that has lost its place. It does not take the place back, since somebody may be restoring
// a backup there.
func (f *sqliteFile) leaveFile(ctx context.Context) error {
	cause := fmt.Sprintf("the file %s, or its folder, was replaced while in use", f.path)
	if _, err := os.Stat(f.path); err != nil {
		cause = fmt.Sprintf("the file %s, or its folder, was deleted or moved while in use", f.path)
	}
	logErr := f.retireLog(ctx)
	if err := f.rescue(ctx); err != nil {
		return fmt.Errorf("%s, and its saves cannot be rescued yet: %w", cause, err)
	}
	return errors.Join(fmt.Errorf("%s: all that was saved is in %s; to keep it, move that to %s", cause, f.rescued.path, f.path), logErr)
}

// retireLog empties the log into the open file, and removes what is left of it. SQLite would otherwise lay it over
// whichever file next has the name.
func (f *sqliteFile) retireLog(ctx context.Context) error {
	var busy bool
	var frames, moved int
	if err := f.anchor.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved); err != nil {
		return err
	}
	if busy {
		return errors.New("another program is using the log")
	}
	for _, file := range []heldFile{f.log, f.logIndex} {
		if !file.inPlace() {
			continue
		}
		if err := os.Remove(file.path); err != nil {
			return err
		}
	}
	return nil
}

// rescue copies the open file, unless that is done: to beside its path, or else among the temporary files.
func (f *sqliteFile) rescue(ctx context.Context) error {
	if f.rescued.inPlace() {
		return nil
	}
	beside := f.copyTo(ctx, filepath.Dir(f.path))
	if beside == nil || f.copyTo(ctx, os.TempDir()) == nil {
		return nil
	}
	return beside
}

func (f *sqliteFile) copyTo(ctx context.Context, folder string) error {
	// The copy gets its name only once it is whole.
	partial, err := os.CreateTemp(folder, ".partial-")
	if err != nil {
		return err
	}
	partial.Close()
	defer os.Remove(partial.Name())
	if _, err := f.anchor.ExecContext(ctx, "VACUUM INTO $1", partial.Name()); err != nil {
		return err
	}
	path := filepath.Join(folder, filepath.Base(f.path)+rescuedMark+time.Now().UTC().Format("20060102-150405.000000"))
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	f.rescued, err = holdFile(path)
	return err
}

// rescuedIsInPlace also compares the time, since a new file can get the number of one that was deleted.
func (f *sqliteFile) rescuedIsInPlace() bool {
	now, err := os.Stat(f.path)
	return err == nil && os.SameFile(now, f.rescued.info) && now.ModTime().Equal(f.rescued.info.ModTime())
}

// reopen goes on with the file that is at the path now.
func (f *sqliteFile) reopen(ctx context.Context) error {
	if _, err := os.Stat(f.path); err != nil {
		return err
	}
	if err := errors.Join(f.closePool(), f.openPool()); err != nil {
		return err
	}
	if err := f.adopt(ctx); err != nil {
		// The connections of one process share a log's index, so one that stayed open would keep a deleted one in use.
		return errors.Join(err, f.closePool())
	}
	return nil
}

// putBack reports whether it has moved the rescued copy to the path, which it does only if nothing is there.
func (f *sqliteFile) putBack() bool {
	_, err := os.Lstat(f.path)
	return f.rescued.info != nil && errors.Is(err, os.ErrNotExist) && os.Rename(f.rescued.path, f.path) == nil
}

// checkNotRescued keeps an empty store from taking the place of one whose server was killed after a rescue.
func checkNotRescued(path string) error {
	entries, _ := os.ReadDir(filepath.Dir(path)) // a folder need not be readable to hold a store
	newest := ""
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(path)+rescuedMark) {
			newest = entry.Name()
		}
	}
	if newest == "" {
		return nil
	}
	return fmt.Errorf("it is missing, and %s beside it has its saves: give that the store's name, or remove it to start afresh", newest)
}
