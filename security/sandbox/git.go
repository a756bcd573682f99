package sandbox

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// narrowIndex prints a copy of the index in which each file outside the working
// folder that cannot be seen is marked as in a sparse checkout. Git then takes
// such a file, a .gitignore too, from the index.
const narrowIndex = `set -e; exec 2>/dev/null
export GIT_INDEX_FILE="$TMPDIR/index"; trap 'rm -f "$GIT_INDEX_FILE"' EXIT
cp "$index" "$GIT_INDEX_FILE"
git diff-files -0 -z --name-only --diff-filter=D -- :/ ':(exclude).' |
	git -C "$(git rev-parse --show-toplevel)" -c core.hooksPath=/dev/null update-index --no-split-index --skip-worktree -z --stdin >/dev/null
cat "$GIT_INDEX_FILE"`

// narrowGitIndex makes the index that commands see. It runs git confined, since
// a repository's settings can name programs. If git fails, they see the real one.
func (sh *Shell) narrowGitIndex(ctx context.Context) error {
	if sh.folders.GitIndex == "" || !sh.sandbox.mounts {
		return nil
	}
	var index bytes.Buffer
	if status, err := sh.runConfined(ctx, "index="+quote(sh.folders.GitIndex)+"\n"+narrowIndex, nil, &index); err != nil || status != 0 {
		return err
	}
	sh.gitIndex = filepath.Join(sh.folders.Temp, "index")
	return os.WriteFile(sh.gitIndex, index.Bytes(), 0o600)
}

// gitSettings is git's own file of settings, in the commands' home folder.
const gitSettings = ".config/git/config"

// configureLFS stands in for the user's settings, which commands are not shown.
// Without the filter git takes each LFS file for changed, and the filter fails
// unless it has somewhere to write other than .git.
func (sh *Shell) configureLFS() error {
	if !slices.ContainsFunc(sh.searchPath(), func(bin string) bool { return exists(filepath.Join(bin, "git-lfs")) }) {
		return nil
	}
	storage := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(filepath.Join(sh.tmpDir(), "git-lfs"))
	settings := "[filter \"lfs\"]\n\tprocess = git-lfs filter-process\n\trequired = true\n[lfs]\n\tstorage = \"" + storage + "\"\n"
	if err := vacate(sh.home, gitSettings); err != nil {
		return err
	}
	return sh.home.WriteFile(gitSettings, []byte(settings), 0o600)
}
