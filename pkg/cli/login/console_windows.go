package login

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// allowEscapes switches a Windows console to escape sequences, and reports whether it now obeys them.
func allowEscapes(out io.Writer) bool {
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	var mode uint32
	console := windows.Handle(file.Fd())
	return windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
