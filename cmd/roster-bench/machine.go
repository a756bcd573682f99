package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

func describeMachine() string {
	description := fmt.Sprintf("%s, %s/%s, %d cores", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if model, err := procValue("/proc/cpuinfo", "model name"); err == nil {
		description += " of " + model
	}
	return description
}

// procValue returns the value of a "key: value" line in a file under /proc.
func procValue(path, key string) (string, error) {
	text, err := readProc(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(text) {
		if k, value, _ := strings.Cut(line, ":"); strings.TrimSpace(k) == key {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, key)
}

func readProc(path string) (string, error) {
	if runtime.GOOS != "linux" {
		return "", skip("memory and processor time are read on Linux only")
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

// Kinds of memory use.
const (
	resident     = "VmRSS"
	peakResident = "VmHWM"
)

// memory returns the server's memory use in MiB.
func (c *client) memory(kind string) (float64, error) {
	value, err := procValue(fmt.Sprintf("/proc/%d/status", c.cmd.Process.Pid), kind)
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSuffix(value, " kB"), 64)
	return kib / 1024, err
}

// processorTime returns the server's user and system time so far.
func (c *client) processorTime() (time.Duration, error) {
	stat, err := readProc(fmt.Sprintf("/proc/%d/stat", c.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	const userField, tick = 11, 10 * time.Millisecond // counted from after the program's name
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	var user, system time.Duration
	_, err = fmt.Sscan(fields[userField]+" "+fields[userField+1], &user, &system)
	return (user + system) * tick, err
}
