package job

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"

	"roster/mcpserver/runner/internal/history"
)

// A coding CLI can only start its MCP servers as programs. The program that it
// starts is this one, as a bridge to a socket on which its run serves run_command.
// So every kind's commands share one sandbox and one filter, and end with the run.

const bridgeFlag = "--run-bridge"

// serveCommands listens until the run ends, and returns the bridge's command line.
func (j *Job) serveCommands(ctx context.Context) ([]string, error) {
	self, selfErr := os.Executable()
	folder, err := j.tempFolder(history.ShortTemp)
	if err = cmp.Or(selfErr, err); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(folder, "commands"))
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() {
				defer conn.Close()
				j.rules.ServeCommands(ctx, conn, j.RunCommand)
			})
		}
	})
	j.onClose(func() error {
		stop()
		defer serving.Wait()
		return listener.Close()
	})
	return []string{self, bridgeFlag, listener.Addr().String()}, nil
}

// Bridge returns at once, unless this process was started as a bridge.
func Bridge() {
	if len(os.Args) != 3 || os.Args[1] != bridgeFlag {
		return
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: os.Args[2]})
	if err == nil {
		go func() {
			_, _ = io.Copy(conn, os.Stdin) // however it ends, the run must learn that it has
			_ = conn.CloseWrite()
		}()
		_, err = io.Copy(os.Stdout, conn)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "roster: the run that offers commands cannot be reached:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
