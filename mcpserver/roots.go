package mcpserver

import (
	"context"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// rootsPatience is far more than an editor takes to list its own folders.
const rootsPatience = 5 * time.Second

// rootsAsker learns the project from a host that starts servers outside it, as
// VS Code does. The protocol's roots are deprecated, but there is no other way:
// VS Code cannot expand ${workspaceFolder} in a user's own settings.
type rootsAsker struct {
	mu     sync.Mutex // held until an answer has taken effect
	gaveUp bool
}

// update asks before each call that depends on the project, since the user may
// open another folder at any time. A host that fails to answer is left alone.
func (a *rootsAsker) update(ctx context.Context, s *Server, session *session) {
	method := mcp.MCPMethod(session.call.Method)
	if method != mcp.MethodToolsCall && method != mcp.MethodPromptsGet || session.declared == nil || session.declared.Roots == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.gaveUp || !s.service.LacksProject() {
		return
	}
	asking, cancel := context.WithTimeout(ctx, rootsPatience)
	defer cancel()
	var answer mcp.ListRootsResult
	if err := session.call.Ask(asking, string(mcp.MethodListRoots), struct{}{}, &answer); err != nil {
		a.gaveUp = ctx.Err() == nil
		s.log.Warn("the host did not list its open folders", "error", err)
		return
	}
	var folders []string
	for _, root := range answer.Roots {
		if folder, ok := localFolder(root.URI); ok {
			folders = append(folders, folder)
		}
	}
	s.service.SetRoots(folders)
}

// localFolder returns the path of a file URI, such as file:///c%3A/src/shop.
func localFolder(uri string) (string, bool) {
	u, err := url.Parse(uri)
	switch {
	case err != nil || u.Scheme != "file":
		return "", false
	case u.Host != "" && u.Host != "localhost": // a share
		return filepath.FromSlash("//" + u.Host + u.Path), runtime.GOOS == "windows"
	case runtime.GOOS == "windows":
		return filepath.FromSlash(strings.TrimPrefix(u.Path, "/")), true
	}
	return u.Path, true
}
