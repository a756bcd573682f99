package service

import (
	"context"

	"roster/search/meaning"
)

// phraseVectors returns what a usable model has made of the phrasebook so far.
func (l *library) phraseVectors(m *model) *meaning.Vectors {
	if m.phrases.Load() == nil {
		m.phrases.CompareAndSwap(nil, m.Lookup(l.phrasebook().Len(), l.phraseText))
	}
	return m.phrases.Load()
}

func (l *library) phraseText(i int) meaning.Text {
	return meaning.Text{Text: l.phrasebook().Phrase(i)}
}

// phraseCloseness returns how near each phrase is to a query, or nil while some
// have no vector, since their jobs would be passed over.
func (l *library) phraseCloseness(m *model, query meaning.Vector) func(i int) float32 {
	phrases := l.phraseVectors(m)
	if phrases.Missing() > 0 {
		return nil
	}
	return func(i int) float32 { return m.closeness(phrases.Cosine(i, query)) }
}

// fillPhrases embeds what m has not yet of the phrasebook, and returns how many
// texts that was.
func (l *library) fillPhrases(ctx context.Context, m *model, progress func(done, total int)) (embedded int, err error) {
	vectors, err := m.Fill(ctx, l.phrasebook().Len(), l.phraseText, progress)
	if err != nil {
		return 0, err
	}
	m.phrases.Store(vectors)
	l.warn(vectors.Warning)
	if vectors.Embedded > 0 {
		l.log.Info("embedded the phrasebook", "phrases", vectors.Embedded)
	}
	return vectors.Embedded, nil
}
