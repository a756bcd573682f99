package meaning

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/edsrzf/mmap-go"

	"roster/search/meaning/internal/bert"
	"roster/search/meaning/internal/kernel"
)

// ErrNoModel is the cause of a failure to open a folder that has no model.
var ErrNoModel = errors.New("no model is installed")

// Info describes an installed model.
type Info struct {
	Name       string // on Hugging Face, or of the folder that it came from
	Revision   string // its commit, where that is known
	Dimensions int
	MaxTokens  int    // the most that it reads of a text
	Bytes      int64  // on disk, without vectors
	Kernels    string // the instructions that run it here, such as "AVX2"
}

// A Model is an open models folder. It is safe for concurrent use, and Embed
// goes on working when Get replaces the model, or Remove removes it. Windows may
// refuse those two while the model is open.
type Model struct {
	dir     string
	file    *modelFile
	encoder *bert.Encoder
	opened  fs.FileInfo

	mu     sync.RWMutex // held for reading while mapped is in use
	mapped mmap.MMap
}

// Open opens the model in dir. It reads none of the weights, so it finds a file
// that is cut off or of the wrong kind, but only Status and Fill find damage
// inside them. Its errors say what to do.
func Open(dir string) (*Model, error) {
	m := &Model{dir: dir}
	switch err := m.open(); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, m.absent()
	case err != nil:
		m.Close()
		return nil, m.unusable(err)
	}
	m.encoder = newEncoder(m.file, kernel.Fastest())
	return m, nil
}

func newEncoder(f *modelFile, kernels kernel.Set) *bert.Encoder {
	return &bert.Encoder{Config: f.Config, Weights: f.weights, Kernels: kernels}
}

func (m *Model) open() (err error) {
	// Before opening it, since opening a pipe would wait.
	if info, err := os.Stat(m.path()); err != nil {
		return err
	} else if !info.Mode().IsRegular() || info.Size() == 0 {
		return errors.New("it is empty, or not a file")
	}
	file, err := os.Open(m.path())
	if err != nil {
		return err
	}
	defer file.Close()
	if m.opened, err = file.Stat(); err != nil {
		return err
	}
	if m.mapped, err = mapFile(file, m.opened.Size()); err != nil {
		return err
	}
	m.file, err = parseModelFile(m.mapped)
	return err
}

// mapFile maps a file, except on Windows, where a mapped file can be neither
// replaced nor removed. There it is read into memory.
func mapFile(file *os.File, size int64) (mmap.MMap, error) {
	if runtime.GOOS != "windows" {
		return mmap.Map(file, mmap.RDONLY, 0)
	}
	memory, err := mmap.MapRegion(nil, int(size), mmap.RDWR, mmap.ANON, 0)
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(file, memory); err != nil {
		return nil, errors.Join(err, memory.Unmap())
	}
	return memory, nil
}

func (m *Model) path() string { return filepath.Join(m.dir, modelName) }

func (m *Model) absent() error {
	return fmt.Errorf("%w in %s; run 'roster model get'", ErrNoModel, m.dir)
}

func (m *Model) checkInstalled() error {
	if _, err := os.Stat(m.path()); errors.Is(err, fs.ErrNotExist) {
		return m.absent()
	}
	return nil
}

func (m *Model) unusable(cause error) error {
	return fmt.Errorf("the model %s cannot be used: %w; run 'roster model get'", m.path(), cause)
}

// Close frees the model. Calls that are embedding then fail, within a moment.
// Vectors stay usable.
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.mapped == nil {
		return nil
	}
	return m.mapped.Unmap() // and sets it to nil
}

// Info describes the model.
func (m *Model) Info() Info {
	return Info{m.file.Name, m.file.Revision, m.file.Config.Hidden, m.file.MaxTokens, m.opened.Size(), string(m.encoder.Kernels)}
}

// Stale reports whether the folder's model has been replaced or removed since Open.
func (m *Model) Stale() bool {
	now, err := os.Stat(m.path())
	return err != nil || now.Size() != m.opened.Size() || !now.ModTime().Equal(m.opened.ModTime())
}

// Status describes the model in dir, having checked every byte of it.
func Status(dir string) (Info, error) {
	m, err := Open(dir)
	if err != nil {
		return Info{}, err
	}
	defer m.Close()
	return m.Info(), m.verify()
}

func (m *Model) verify() error {
	return m.use(func() error {
		if xxhash.Sum64(m.file.weightBytes()) != m.file.WeightsSum {
			return m.unusable(errors.New("its weights are damaged"))
		}
		return nil
	})
}

// use calls f, which may read the mapped file. If another program cuts that
// short, or its disk goes away, the result is an error and not a crash.
func (m *Model) use(f func() error) (err error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.mapped == nil {
		return fmt.Errorf("the model: %w", fs.ErrClosed)
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		failure := recover()
		if _, fault := failure.(interface{ Addr() uintptr }); fault || failure != nil && m.Stale() {
			err = m.unusable(errors.New("it changed while it was in use"))
		} else if failure != nil {
			panic(failure)
		}
	}()
	return f()
}
