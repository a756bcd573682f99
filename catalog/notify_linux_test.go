package catalog

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestNotificationsFollowAFolderThatIsReplaced(t *testing.T) {
	dir := fileSet{"agents/x/y/a.md": markdown("a")}.write(t)
	loader, n := NewLoader(Options{Catalogs: []string{dir}}), &notifier{}
	defer n.close()
	if !n.cover(loader.load().folders) {
		t.Skip("no inotify watches are left")
	}
	equal(t, "more to watch the second time", n.cover(loader.load().folders), false)
	await := func(name string) {
		t.Helper()
		for timeout := time.After(time.Minute); ; {
			select {
			case event := <-n.events():
				if n.note(event); filepath.Base(event.Name) == name {
					return
				}
			case <-timeout:
				t.Fatalf("no event for %s", name)
			}
		}
	}

	must(os.Rename(filepath.Join(dir, "agents/x"), filepath.Join(dir, "agents/.old")))
	await("x")
	fileSet{"agents/x/y/b.md": markdown("b")}.writeTo(t, dir)
	n.cover(loader.load().folders)
	fileSet{"agents/x/y/c.md": markdown("c")}.writeTo(t, dir)
	await("c.md")
}
