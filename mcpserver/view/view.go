// Package view is the page in which a host shows a run, its changes or a review's
// findings: an MCP Apps view.
//
// The page holds no data and fetches nothing. It calls the ordinary tools through
// the host, so a click can do nothing that the assistant could not.
package view

import (
	"embed"
	"strings"
)

// How hosts know a view.
const (
	Extension = "io.modelcontextprotocol/ui"
	URI       = "ui://roster/run"
	MIMEType  = "text/html;profile=mcp-app"
)

//go:embed page
var page embed.FS

// scripts share one scope, and only the last does anything when it is loaded.
var scripts = []string{"dom.js", "host.js", "diff.js", "changes.js", "review.js", "run.js", "main.js"}

// Document returns the page, with its style and scripts inside it.
func Document() string {
	read := func(names ...string) (text string) {
		for _, name := range names {
			data, _ := page.ReadFile("page/" + name) // it is embedded
			text += string(data)
		}
		return text
	}
	return strings.NewReplacer(
		"<style></style>", "<style>\n"+read("style.css")+"</style>",
		`<script type="module"></script>`, "<script type=\"module\">\n"+read(scripts...)+"</script>",
	).Replace(read("index.html"))
}
