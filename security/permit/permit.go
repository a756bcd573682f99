// Package permit holds the limits that an agent's own file declares, in a form
// that is the same for every host. The catalog reads them and a run keeps to them.
//
// Limits only narrow what the operator allowed. The zero value of every type
// here limits nothing.
package permit

// Limits are what an agent's file withholds from the agent's runs.
type Limits struct {
	Paths    Paths
	Tools    Tools
	MaxTurns int // of the model, in one run; 0 for no limit
}
