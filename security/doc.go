// Package security checks what enters Roster and cleans what leaves it.
//
// Arguments are checked by [ValidateArgument], [ValidateText], [ValidatePath]
// and [ResolveWithin], and a child's environment comes from [ChildEnv].
// Outgoing text passes a [Filter], after which it is valid UTF-8 and holds no
// terminal escape, control, hidden character, known secret value or token of a
// listed format. A model's output passes a [Stream], which also hides tool and
// reasoning markup and reports the calls that it hid.
//
// The package does not stop prompt injection in plain words, find every
// secret, or confine a child process.
package security
