// Package search ranks plain documents against a task described in words, or
// against a partial or mistyped id.
//
// An [Index] is built once, never changes, and is safe for concurrent use. It
// keeps no document text. The same documents and query always give the same
// order, and documents that score alike keep the order they were given in.
//
// The package knows nothing of agents, files or filters, and has no query
// syntax: punctuation only separates words.
//
// A query that is like an id or a name finds that first (lookup.go). Other
// documents are scored by BM25F (weights.go) on the query's words and their
// other forms (query.go), on the jobs that a [Phrasebook] reads it as (reading.go,
// jobs.go), and by any closeness in meaning that the caller gives (closeness.go).
// The best get a closer look (rank.go), and each hit a fit (fit.go).
//
// Keep a change to ranking only if it holds on all the labelled sets
// (quality_test.go), and take no word list from their queries.
package search
