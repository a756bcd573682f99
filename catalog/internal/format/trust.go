package format

import (
	"bytes"
	"slices"
	"strings"

	"roster/catalog/internal/frontmatter"
)

// GuardKey is the key by which a file asks that a person agree to each run.
const GuardKey = "guarded"

// GuardsBy reports whether the value of GuardKey guards. Only a plain no does not.
func GuardsBy(value string) bool {
	return !slices.Contains([]string{"false", "no", "off"}, strings.ToLower(value))
}

// guards looks at any depth, since a line that is added to a file easily lands in
// its last map or table.
func guards(v frontmatter.Value) bool {
	return slices.ContainsFunc(v.Items, guards) || slices.ContainsFunc(v.Fields, func(f frontmatter.Field) bool {
		return strings.EqualFold(f.Key, GuardKey) && GuardsBy(f.Value.Text) || guards(f.Value)
	})
}

func mentionsGuard(text []byte) bool {
	text = bytes.ToLower(text)
	return bytes.Contains(text, []byte(GuardKey)) || bytes.Contains(text, []byte("invocation")) || bytes.Contains(text, []byte("infer:"))
}

// Guards reports whether a file guards the agent with this name, or may have done
// so before it was broken.
func (f *Format) Guards(text []byte, name string) bool {
	switch {
	case !mentionsGuard(text):
		return false
	case f.ParseAll == nil:
		d := f.parse(text)
		return d.Guarded || d.Err != nil
	}
	all, err := f.ParseAll(text)
	return err != nil || slices.ContainsFunc(all, func(d *Definition) bool { return d.Name == name && d.Guarded })
}
