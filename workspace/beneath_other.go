//go:build !linux

package workspace

import "os"

func (r *Root) openBeneath(string, bool) (*os.File, error) { return nil, errUndecided }
