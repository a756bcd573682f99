package meaning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"roster/search/meaning/internal/hub"
	"roster/workspace/atomicfile"
)

// DefaultModel is what Get installs when it is given no name. Its revision and
// the hash of each file are pinned.
const DefaultModel = "sentence-transformers/all-MiniLM-L6-v2"

const defaultRevision = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

// pinned returns a file of the default model.
func pinned(path string) (hub.File, bool) {
	files := []hub.File{
		{Path: "config.json", Size: 612, Hash: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"},
		{Path: "modules.json", Size: 349, Hash: "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf"},
		{Path: "1_Pooling/config.json", Size: 190, Hash: "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"},
		{Path: "tokenizer.json", Size: 466247, Hash: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"},
		{Path: "sentence_bert_config.json", Size: 53, Hash: "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7"},
		{Path: weightsName, Size: 90868376, Hash: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
	}
	i := slices.IndexFunc(files, func(f hub.File) bool { return f.Path == path })
	return files[max(i, 0)], i >= 0
}

// What else a models folder holds.
const (
	downloadName = "download" // files that have begun to arrive
	vectorsName  = "vectors"
	lockName     = "model.lock"
)

// lockPoll is how often a lock that another process holds is tried again.
const lockPoll = 50 * time.Millisecond

// Get installs a model in dir, in place of any that is there. from is a name on
// Hugging Face, a folder, or "" for DefaultModel. The folder holds a model as
// sentence-transformers saves it, or is another models folder.
//
// Downloads honour HF_ENDPOINT, HF_TOKEN and the proxy variables, and go on from
// where they were interrupted. progress, if not nil, is told the bytes of the weights
// that have come. A sound copy of the same revision is not downloaded again.
// After a failure, the model that was there is as it was.
func Get(ctx context.Context, dir, from string, progress func(done, total int64)) (Info, error) {
	from = cmp.Or(from, DefaultModel)
	if err := install(ctx, dir, from, progress); err != nil {
		return Info{}, fmt.Errorf("getting the model %s: %w", from, err)
	}
	return Status(dir)
}

func install(ctx context.Context, dir, from string, progress func(done, total int64)) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer lock.Close()

	var err error
	// The default's name never means a folder, which a project could supply.
	if info, statErr := os.Stat(from); from != DefaultModel && statErr == nil && info.IsDir() {
		err = installFolder(dir, from)
	} else {
		err = installNamed(ctx, dir, from, progress)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, downloadName))
}

func installFolder(dir, from string) error {
	if other, err := Open(from); err == nil {
		defer other.Close()
		if err := other.verify(); err != nil {
			return err
		}
		return other.use(func() error { return other.file.install(dir) })
	} else if _, statErr := os.Stat(filepath.Join(from, weightsName)); statErr != nil && !errors.Is(err, ErrNoModel) {
		return err
	}

	isDefault := true
	f, err := convert(func(path string) ([]byte, error) {
		data, err := os.ReadFile(filepath.Join(from, filepath.FromSlash(path)))
		file, ok := pinned(path)
		isDefault = isDefault && ok && file.Matches(data)
		return data, err
	})
	if err != nil {
		return err
	}
	f.Name, f.Revision = DefaultModel, defaultRevision
	if !isDefault {
		if from, err = filepath.Abs(from); err != nil {
			return err
		}
		f.Name, f.Revision = filepath.Base(from), ""
	}
	return f.install(dir)
}

func installNamed(ctx context.Context, dir, name string, progress func(done, total int64)) error {
	repo, err := hub.NewRepo(os.Getenv("HF_ENDPOINT"), name)
	if err != nil {
		return err
	}
	repo.Token = strings.TrimSpace(os.Getenv("HF_TOKEN"))
	if name == DefaultModel {
		repo.Revision = defaultRevision
	} else if _, err := repo.Stat(ctx, "config.json"); err != nil { // for the revision
		return err
	}
	if have, err := Status(dir); err == nil && have.Name == name && have.Revision == repo.Revision {
		return nil
	}

	parts := filepath.Join(dir, downloadName)
	if err := os.MkdirAll(parts, 0o700); err != nil {
		return err
	}
	f, err := convert(func(path string) (_ []byte, err error) {
		file, _ := pinned(path)
		if name != DefaultModel {
			if file, err = repo.Stat(ctx, path); err != nil {
				return nil, err
			}
		}
		data, err := repo.Download(ctx, file, parts, func(done int64) {
			if path == weightsName && progress != nil {
				progress(done, file.Size)
			}
		})
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New(err.Error()) // a file that is known to exist is never optional
		}
		return data, err
	})
	if err != nil {
		return err
	}
	f.Name, f.Revision = name, repo.Revision
	return f.install(dir)
}

func (f *modelFile) install(dir string) error {
	return atomicfile.Stream(filepath.Join(dir, modelName), 0o600, f.write)
}

// Remove deletes the model in dir, its vectors and any unfinished download,
// and nothing else. The error is ErrNoModel if there was none of them.
func Remove(dir string) error {
	if root, err := os.OpenRoot(dir); err == nil {
		atomicfile.RemoveDrafts(root, modelName)
		root.Close()
	}
	found := false
	for _, name := range []string{modelName, downloadName, vectorsName} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found = true
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	if !found {
		return fmt.Errorf("%w in %s", ErrNoModel, dir)
	}
	return nil
}
