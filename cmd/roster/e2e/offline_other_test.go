//go:build !linux

package e2e

// rerunOffline does nothing here: only Linux has network namespaces.
func rerunOffline() (code int, ran bool) { return 0, false }
