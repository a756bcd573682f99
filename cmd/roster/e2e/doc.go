// Package e2e tests the built roster binary against real programs: coding
// CLIs, MCP hosts, test clients and a model server. It is a module of its own,
// so that the official MCP SDK, its independent client, is no dependency of
// Roster.
//
//	ROSTER_TOOLS=$(.ci/tools) go -C cmd/roster/e2e test -count=1 ./...
//
// With -short it runs CI's part, in which each CLI has one conversation and one
// proposal. The -count=1 matters: Go's test cache cannot see that the binary changed.
//
// ROSTER_TOOLS names the folder that .ci/tools fills, and ROSTER_TEST_DATA the
// folder of public collections. A test that needs one skips when it is unset.
// No program is ever taken from PATH. Each test gets an empty home folder and a
// cleared environment, and on Linux the whole suite runs in a network namespace
// that holds only loopback, so no test can reach a real login or a paid model.
package e2e
