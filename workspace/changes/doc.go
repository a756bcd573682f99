// Package changes lets an agent work on a folder without putting it at risk.
//
// [Store.Begin] copies the folder's working set, and the agent works in the copy.
// [Store.Collect] compares, and keeps both versions of each file that differs.
// [Store.Finish] deletes the rest. What remains is a [Set], which any process can
// show, apply and undo, whole or in part. Only applying and undoing write in the folder.
//
// The working set is every file but version control's own folders, the folders
// that git ignores, dependency and cache folders that git does not track, and
// ignored files over 1 MiB. Bytes are copied as they are, and git is only asked
// what it tracks and ignores, so all but [Store.GitDiff] works without it.
//
// Paths, notes and errors are the user's and the agent's raw text. Diffs pass only
// the caller's [Redaction], so they too still need cleaning.
//
// # On disk
//
// A set's folder holds, while the agent works:
//
//	start.json   the mode, the folder and the copy; written first
//	pack         the bytes of every file at the start, one after another
//	snapshot     the list of those files, and the ignore rules; written last
//
// and afterwards:
//
//	set.json     the changes and their state; replaced atomically
//	versions     the bytes that set.json refers to; only appended to
//
// The store's folder holds a lock for each user's folder, and a journal for each
// apply or undo that is under way. A journal that outlives its process is rolled back.
package changes
