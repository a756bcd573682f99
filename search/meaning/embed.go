package meaning

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"

	"roster/search/meaning/internal/bert"
	"roster/workspace/parallel"
)

// A Text is something to embed.
type Text struct {
	Text string
	// Limit is how many tokens of it count, two marks included. A token is
	// about four letters of English. 0, or too many, is the model's MaxTokens.
	Limit int
}

// A Vector is the meaning of a text. Its length is 1.
type Vector []float32

// Embed returns a vector for each text, and stores nothing. A text's vector
// does not depend on the others.
//
// One text is embedded on the calling goroutine. Many are spread over all
// processors, and give way to other goroutines every millisecond or so.
func (m *Model) Embed(ctx context.Context, texts ...Text) ([]Vector, error) {
	ids := make([][]int32, len(texts))
	err := m.use(func() error {
		for i, t := range texts {
			ids[i] = m.file.Tokenizer.Encode(t.Text, m.limit(t))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	vectors := make([]Vector, len(texts))
	if len(texts) == 1 {
		if err := m.encode(vectors, ids, ctx.Err); err != nil {
			return nil, err
		}
		return vectors, nil
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	pause := func() error {
		runtime.Gosched()
		return ctx.Err()
	}
	queue := batches(ids)
	parallel.Each(len(queue), runtime.GOMAXPROCS(0), func(_, i int) {
		if b := queue[i]; ctx.Err() == nil {
			if err := m.encode(vectors[b.from:b.to], ids[b.from:b.to], pause); err != nil {
				stop(err)
			}
		}
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return vectors, nil
}

func (m *Model) limit(t Text) int {
	if t.Limit <= 0 {
		return m.file.MaxTokens
	}
	return min(t.Limit, m.file.MaxTokens)
}

// A batch is a run of texts that are encoded together.
type batch struct{ from, to int }

func batches(ids [][]int32) (queue []batch) {
	for from := 0; from < len(ids); {
		to, tokens := from+1, len(ids[from])
		for ; to < len(ids) && tokens+len(ids[to]) <= bert.BatchTokens; to++ {
			tokens += len(ids[to])
		}
		queue = append(queue, batch{from, to})
		from = to
	}
	return queue
}

func (m *Model) encode(out []Vector, ids [][]int32, pause func() error) error {
	return m.use(func() error {
		vectors, err := m.encoder.Encode(ids, pause)
		for i, v := range vectors {
			if slices.ContainsFunc(v, func(x float32) bool { return math.IsNaN(float64(x)) }) {
				return m.unusable(errors.New("its weights are damaged"))
			}
			out[i] = v
		}
		return err
	})
}
