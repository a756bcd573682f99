// Package search ranks plain documents against a task described in words, or
// against a partial or mistyped id.
//
// An [Index] is built once, never changes, and is safe for concurrent use. It
// keeps no document text. The same documents and query always give the same
// order, and documents that score alike keep the order they were given in.
//
// The package knows nothing of agents, files or filters, and has no query
// syntax: punctuation only separates words. docs/search.md gives the rules.
package search
