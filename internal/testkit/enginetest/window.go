package enginetest

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// StartWindowed is like [Start], but the game draws, on a display of its own, so that
// [Godot.Screenshot] works. It is for looking at a game by hand, and needs Xvfb and Mesa's OpenGL.
func StartWindowed(t testing.TB, projectDir string, userArgs ...string) *Godot {
	t.Helper()
	return start(t, copyProject(t, projectDir), []string{openDisplay(t)}, windowFlags, userArgs)
}

var windowFlags = []string{"--display-driver", "x11", "--rendering-method", "gl_compatibility", "--audio-driver", "Dummy"}

// openDisplay returns the variable that names a new display.
func openDisplay(t testing.TB) string {
	t.Helper()
	xvfb := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1080x24")
	announced, err := xvfb.StdoutPipe()
	must(t, err)
	must(t, xvfb.Start())
	t.Cleanup(func() {
		_ = xvfb.Process.Signal(os.Interrupt) // unlike a kill, this lets it remove its socket
		_ = xvfb.Wait()
	})
	display, err := bufio.NewReader(announced).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb did not start: %v", err)
	}
	return "DISPLAY=:" + strings.TrimSpace(display)
}

// Screenshot saves the next frame as a PNG file. The game must have a window.
func (g *Godot) Screenshot(file string) {
	g.t.Helper()
	file, err := filepath.Abs(file)
	must(g.t, err)
	g.Do(fmt.Sprintf("await RenderingServer.frame_post_draw\nassert(root.get_texture().get_image().save_png(%q) == OK)", file))
}
