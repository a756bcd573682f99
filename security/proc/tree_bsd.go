//go:build unix && !linux && !darwin

package proc

func processes() []process { return nil }
