package main

import (
	"path/filepath"
	"slices"

	"roster/catalog"
	"roster/workspace/remote"
)

// addCatalogs says where the catalogs from git are, and serves them unless the
// command line or the environment names the only sources.
func (a *app) addCatalogs(s *settings) {
	if s.runs.ConfigPath == "" || s.runs.StateDir == "" {
		return
	}
	s.added = remote.Store{
		LockFile: filepath.Join(filepath.Dir(s.runs.ConfigPath), "catalogs.lock"),
		Dir:      filepath.Join(s.runs.StateDir, "catalogs"),
	}
	s.runs.CatalogLock = s.added.LockFile
	named := slices.Concat(a.flags.catalogs, filepath.SplitList(a.getenv("ROSTER_CATALOG")))
	if s.catalog.HostFolders || !given(named) {
		s.catalog.Added = s.added.Follow()
	}
}

const unserved = "added catalogs are not served when --catalog or ROSTER_CATALOG names sources"

func (a *app) noteUnserved(s settings) {
	if s.catalog.Added == nil {
		a.note("The " + unserved + ", unless --host-folders is given too.")
	}
}

// unservedFindings warns if there are added catalogs that these settings leave out.
func unservedFindings(s settings) []finding {
	if pins, _ := remote.ReadLock(s.added.LockFile); len(pins) == 0 || s.catalog.Added != nil {
		return nil
	}
	return []finding{{levelWarn, unserved, "give --host-folders too"}}
}

// catalogFindings says how to get a real catalog, or why an added one is missing.
func catalogFindings(s settings, store *catalog.Store) []finding {
	if store.OnlyStarter() {
		return []finding{{level: levelNote, text: "only the starter agents are served; 'roster catalog add wshobson/agents' adds a public collection"}}
	}
	return unservedFindings(s)
}
