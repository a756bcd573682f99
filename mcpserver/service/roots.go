package service

import "roster/workspace"

// LacksProject reports whether the server was started in no project and told of
// none, so that only SetRoots can give it one.
func (s *Service) LacksProject() bool {
	o := s.library.options
	return o.Roots != nil && len(workspace.OpenFolders(o.WorkDir, o.HomeDir, o.Environ)) == 0
}

// SetRoots makes the folders that the host has open the project. When it
// returns, their agents are served and runs may work in them.
func (s *Service) SetRoots(folders []string) {
	if l := s.library; l.options.Roots.Set(folders) {
		l.current() // or the first load could end after this one
		l.latest.Store(l.newSnapshot(l.load()))
	}
}
