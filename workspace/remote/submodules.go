package remote

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
)

// submodules returns the address of each submodule by its path. They are never
// fetched: a catalog is what one commit of one repository holds.
func (r *repo) submodules(ctx context.Context, p Pin, t *tree) map[string]string {
	modules, ok := t.byPath[".gitmodules"]
	if !ok || modules.size > maxLockBytes {
		return nil
	}
	// If the file is broken, the submodules are named without their addresses.
	listed, _ := r.git.Output(ctx, "config", "--no-includes", "--blob", modules.id, "-z", "--list")
	settings := map[string]string{}
	for setting := range strings.SplitSeq(listed, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		settings[key] = value
	}
	addresses := map[string]string{}
	for key, folder := range settings {
		if module, ok := strings.CutSuffix(key, ".path"); ok {
			addresses[path.Clean(folder)] = resolveAddress(p.URL, settings[module+".url"])
		}
	}
	return addresses
}

// resolveAddress makes a submodule's relative address whole, as git does.
func resolveAddress(parent, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	separator := "/"
	for step := range strings.SplitSeq(path.Clean(address), "/") {
		if cut := strings.LastIndexAny(parent, "/:"); step == ".." && cut >= 0 {
			parent, separator = parent[:cut], parent[cut:cut+1]
		} else {
			parent, separator = parent+separator+step, "/"
		}
	}
	return parent
}

// shellWord is text that any shell takes as it is, and that is no option.
var shellWord = regexp.MustCompile(`^\w[\w@:/.~+-]*$`)

// inSubmodule says how to add a folder of a submodule. The address is a
// stranger's text, so it goes into the command only if that is safe to paste.
func (t *tree) inSubmodule(submodule treeEntry, folder string) error {
	address := t.submodules[submodule.path]
	if checkURL(address) != nil || !shellWord.MatchString(address) {
		return errors.New("a submodule; add its own repository, which .gitmodules names")
	}
	command := fmt.Sprintf("roster catalog add %s --ref %s", address, submodule.id)
	if shellWord.MatchString(folder) {
		command += " --path " + folder
	}
	return fmt.Errorf("a submodule; '%s' adds it", command)
}
