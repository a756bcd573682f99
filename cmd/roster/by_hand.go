package main

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"roster/cmd/roster/internal/hosts"
	"roster/security/proc"
)

// byHand returns the command with args that a person can paste into their shell.
// It has the flags without which it would not find what the settings s do.
func (a *app) byHand(s settings, args ...string) string {
	words := slices.Concat([]string{a.typedName()}, args)
	if args[0] != "runs" { // stored runs need only the state folder
		words = slices.Concat(words, a.catalogFlags(s), a.configFlag(s))
	}
	words = append(words, a.stateFlag(s)...)
	for i, word := range words {
		words[i] = hosts.ShellWord(filepath.ToSlash(word))
	}
	command := strings.Join(words, " ")
	if runtime.GOOS == "windows" { // for PowerShell, the default shell there
		if command = strings.ReplaceAll(command, `'\''`, "''"); strings.HasPrefix(command, "'") {
			command = "& " + command
		}
	}
	return command
}

// typedName is "roster" if that name leads to this binary, and otherwise its
// path, as for the one inside a host's bundle.
func (a *app) typedName() string {
	const name = "roster"
	binary, err := ownPath()
	if err != nil {
		return name
	}
	found, _ := proc.Find(name, a.environ)
	foundInfo, _ := os.Stat(found) // nil, on failure, is the same as no file
	if binaryInfo, _ := os.Stat(binary); os.SameFile(foundInfo, binaryInfo) {
		return name
	}
	return binary
}
