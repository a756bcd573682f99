package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/goccy/go-json"
)

const (
	maxNamesakes      = 3
	maxNamesakeVisits = 5000
)

// withNamesakes adds, to the failure of a call whose path leads nowhere, the files
// of that name which do exist. A model often has the name right and makes up the folder.
func (b *Box) withNamesakes(ctx context.Context, arguments string, failure error) error {
	var call struct {
		Path string `json:"path"`
	}
	if !errors.Is(failure, fs.ErrNotExist) && !errors.Is(failure, errOutside) || json.Unmarshal([]byte(arguments), &call) != nil {
		return failure
	}
	name, visits := path.Base(strings.ReplaceAll(call.Path, `\`, "/")), 0
	var found []string
	w := walker{box: b, private: b.private(), visit: func(rel string, info fs.FileInfo) error {
		if strings.EqualFold(info.Name(), name) && info.Mode()&fs.ModeSymlink == 0 {
			found = append(found, fmt.Sprintf("%q", rel))
		}
		if visits++; visits == maxNamesakeVisits || len(found) == maxNamesakes {
			return fs.SkipAll
		}
		return nil
	}}
	_ = w.walk(ctx, ".", -1) // what it found by then will do
	if found == nil {
		return failure
	}
	return fmt.Errorf("%w. Did you mean the path %s?", failure, strings.Join(found, " or "))
}
