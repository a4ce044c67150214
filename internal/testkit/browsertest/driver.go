package browsertest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// patience bounds every wait for the browser. It is only ever used up by a test that fails.
const patience = 30 * time.Second

//go:embed driver.js
var driverScript string

// driver is the Node process that holds the browser. Both end when the test binary does.
type driver struct {
	exited chan struct{}
	log    bytes.Buffer // may be read once exited is closed

	mu      sync.Mutex
	input   *json.Encoder
	calls   int
	waiting map[int]chan reply
}

type reply struct {
	ID    int
	Value json.RawMessage
	Error string
}

var sharedDriver = sync.OnceValues(func() (*driver, error) {
	module, err := output("go", "env", "GOMOD")
	if err != nil {
		return nil, err
	}
	root := filepath.Dir(module)
	kind, program, err := findBrowser(root)
	if err != nil {
		return nil, err
	}
	node, err := output(filepath.Join(root, "tools", "with-node"), "node", "-p", "process.execPath")
	if err != nil {
		return nil, err
	}
	return startDriver(exec.Command(node, "--input-type=module", "-e", driverScript,
		filepath.Join(root, "clients", "js", "package.json"), kind, program, strconv.FormatInt(patience.Milliseconds(), 10)))
})

func findBrowser(root string) (kind, program string, err error) {
	if firefox := os.Getenv("FIREFOX"); firefox != "" {
		program, err = exec.LookPath(firefox)
		return "firefox", program, err
	}
	if chromium := os.Getenv("CHROMIUM"); chromium != "" {
		program, err = exec.LookPath(chromium)
		return "chromium", program, err
	}
	program, err = output(filepath.Join(root, "tools", "install-chromium"))
	return "chromium", program, err
}

func output(program string, args ...string) (string, error) {
	var log bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &log)
	}
	return strings.TrimSpace(string(out)), nil
}

func startDriver(cmd *exec.Cmd) (*driver, error) {
	d := &driver{exited: make(chan struct{}), waiting: map[int]chan reply{}}
	cmd.Stderr = &d.log
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d.input = json.NewEncoder(input)
	go func() {
		d.deliver(replies)
		_ = input.Close()
		_ = cmd.Wait() // the log says why it ended
		close(d.exited)
	}()
	return d, nil
}

func (d *driver) deliver(replies io.Reader) {
	for decoder := json.NewDecoder(replies); ; {
		var r reply
		if decoder.Decode(&r) != nil {
			return
		}
		d.mu.Lock()
		d.waiting[r.ID] <- r
		delete(d.waiting, r.ID)
		d.mu.Unlock()
	}
}

// call runs one of the commands of driver.js on a page.
func (d *driver) call(page int64, name string, args ...any) (json.RawMessage, error) {
	answer := make(chan reply, 1)
	d.mu.Lock()
	d.calls++
	d.waiting[d.calls] = answer
	_ = d.input.Encode(map[string]any{"id": d.calls, "page": page, "name": name, "args": args}) // fails if it has exited
	d.mu.Unlock()
	select {
	case r := <-answer:
		if r.Error != "" {
			return nil, errors.New(r.Error)
		}
		return r.Value, nil
	case <-d.exited:
		return nil, fmt.Errorf("the browser's driver has ended:\n%s", &d.log)
	case <-time.After(2 * patience):
		return nil, errors.New("the browser does not answer")
	}
}
