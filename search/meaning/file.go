package meaning

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	"github.com/goccy/go-json"

	"roster/search/meaning/internal/bert"
	"roster/search/meaning/internal/kernel"
	"roster/search/meaning/internal/wordpiece"
)

// An installed model is one file, so that a rename replaces it whole: a
// preamble, a description in JSON, the tokenizer's table, and the weights.
const (
	modelName   = "model.bin"
	modelMagic  = "RosterMd"
	modelFormat = 1
	weightAlign = 4096
)

// A preamble is in the machine's byte order, as the weights are.
type preamble struct {
	Magic       [8]byte
	Format      uint32
	Description uint32 // its length
	Table       uint32 // its length
	_           uint32
	Size        uint64 // of the file
	Sum         uint64 // of the description and the table, which every Open checks
}

type description struct {
	Name       string               `json:"name"`
	Revision   string               `json:"revision"`
	MaxTokens  int                  `json:"max_tokens"`
	Config     bert.Config          `json:"config"`
	Tokenizer  *wordpiece.Tokenizer `json:"tokenizer"`
	WeightsSum uint64               `json:"weights_sum"`
	// ID is a hash of all that decides a text's vector.
	ID uint64 `json:"id"`
}

// A modelFile is the contents of an installed model.
type modelFile struct {
	description
	weights []float32
}

func (f *modelFile) weightBytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&f.weights[0])), 4*len(f.weights))
}

// seal works out the hashes of a newly converted model.
func (f *modelFile) seal() error {
	f.WeightsSum = xxhash.Sum64(f.weightBytes())
	unnamed := f.description
	unnamed.Name, unnamed.Revision = "", ""
	text, err := json.Marshal(unnamed)
	f.ID = xxhash.Sum64(append(text, f.Tokenizer.Table...))
	return err
}

func (f *modelFile) write(w io.Writer) error {
	text, err := json.Marshal(f.description)
	if err != nil {
		return err
	}
	p := preamble{Magic: [8]byte([]byte(modelMagic)), Format: modelFormat, Description: uint32(len(text)), Table: uint32(len(f.Tokenizer.Table))}
	text = append(text, f.Tokenizer.Table...)
	p.Sum = xxhash.Sum64(text)
	end := binary.Size(p) + len(text)
	padding := make([]byte, kernel.RoundUp(end, weightAlign)-end)
	p.Size = uint64(end + len(padding) + len(f.weightBytes()))
	if err := binary.Write(w, binary.NativeEndian, p); err != nil {
		return err
	}
	if _, err := w.Write(append(text, padding...)); err != nil {
		return err
	}
	_, err = w.Write(f.weightBytes())
	return err
}

// parseModelFile checks all but the weights, and copies neither them nor the table.
func parseModelFile(data []byte) (*modelFile, error) {
	var p preamble
	start, err := binary.Decode(data, binary.NativeEndian, &p)
	end := uint64(start) + uint64(p.Description) + uint64(p.Table)
	switch {
	case !bytes.HasPrefix(data, []byte(modelMagic)):
		return nil, errors.New("it is not a model that Roster installed")
	case err != nil:
		return nil, errors.New("it is cut off")
	case p.Format != modelFormat:
		return nil, fmt.Errorf("it is in format %d, and this version of Roster reads format %d", p.Format, modelFormat)
	case uint64(len(data)) < p.Size:
		return nil, fmt.Errorf("it is cut off, at %d of %d bytes", len(data), p.Size)
	case end > uint64(len(data)) || xxhash.Sum64(data[start:end]) != p.Sum:
		return nil, errors.New("its description is damaged")
	}
	f := &modelFile{}
	table := end - uint64(p.Table)
	if err := json.Unmarshal(data[start:table], &f.description); err != nil {
		return nil, err
	}
	first := kernel.RoundUp(int(end), weightAlign)
	if f.Tokenizer == nil || f.Config.Check() != nil || len(data)-first != 4*f.Config.Size() {
		return nil, errors.New("its weights do not fit its description")
	}
	f.Tokenizer.Table = data[table:end]
	f.weights = unsafe.Slice((*float32)(unsafe.Pointer(&data[first])), f.Config.Size())
	return f, nil
}
