package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// localModel is the name under which Ollama serves a test's model.
const localModel = "local"

// startLlamaWith runs llama-server until the test ends, and returns its base URL.
func startLlamaWith(t *testing.T, flags ...string) string {
	program, address := tool(t, "llama/bin/llama-server"), freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	newSandbox(t).startServer("http://"+address+"/health", program,
		append(flags, "--offline", "--host", host, "--port", port, "--seed", "1")...)
	return "http://" + address + "/v1"
}

// startOllama runs Ollama until the test ends, with a GGUF file as localModel, and
// returns its base URL. Settings are further lines of the Modelfile.
func startOllama(t *testing.T, file string, settings ...string) string {
	program, address := tool(t, "ollama/bin/ollama"), freeAddress(t)
	s := newSandbox(t)
	s.setenv("OLLAMA_HOST="+address, "OLLAMA_NO_CLOUD=1")
	s.startServer("http://"+address+"/api/version", program, "serve")
	modelfile := fmt.Sprintf("FROM %s\nPARAMETER seed 1\n%s\n", file, strings.Join(settings, "\n"))
	s.run(program, "create", localModel, "--file", s.write("Modelfile", modelfile))
	return "http://" + address + "/v1"
}

func freeAddress(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	return free.Addr().String()
}

// startServer runs program until the test ends, and waits for the URL ready to
// answer. The end of its log is shown if the test fails.
func (s *sandbox) startServer(ready, program string, args ...string) {
	t := s.t
	log, err := os.Create(s.root + "/server.log")
	if err != nil {
		t.Fatal(err)
	}
	cmd := s.command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that Ollama ends the process that holds its model
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is stopped when the test ends
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		log.Close()
		t.Logf("the server used %v of CPU time", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Second))
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of its log:\n%s", text[max(0, len(text)-4000):])
		}
	})

	for deadline := time.After(patience); ; {
		if resp, err := http.Get(ready); err == nil {
			resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return
			}
		}
		select {
		case <-exited:
			t.Fatal("the server exited")
		case <-deadline:
			t.Fatal("the server is not ready")
		case <-time.After(100 * time.Millisecond):
		}
	}
}
