package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// takesEscapes asks a console to act on escape sequences, which the older one
// of Windows would otherwise print.
func takesEscapes(terminal *os.File) bool {
	var mode uint32
	console := windows.Handle(terminal.Fd())
	return windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
