package e2e

import (
	"net"
	"os"
	"strings"
	"testing"
)

func TestSandboxInheritsNothing(t *testing.T) {
	t.Setenv("FROM_OUTSIDE", "1")
	s := newSandbox(t)
	env := s.run("/usr/bin/env")
	if strings.Contains(env, "FROM_OUTSIDE") || !strings.Contains(env, "HOME="+s.home+"\n") {
		t.Errorf("the sandbox's environment is:\n%s", env)
	}
}

func TestSuiteIsOffline(t *testing.T) {
	if os.Getenv("ROSTER_E2E_OFFLINE") == "" {
		t.Skip("this system gave the suite no network namespace")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("%s has flags %v; want loopback up and all else down", i.Name, i.Flags)
		}
	}
}
