package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// A manifest is asset-integrity.json or skill-manifest.json.
type manifest struct {
	digests    map[string][sha256.Size]byte // by path
	aggregates []Aggregate
}

type manifestFile struct {
	Algorithm string         `json:"algorithm"`
	Trees     []manifestList `json:"trees"`
	Entries   []manifestList `json:"entries"`
	RootFiles []fileRecord   `json:"root_files"`
	Aggregate string         `json:"aggregate_sha256"`
}

// A manifestList covers one tree or one skill.
type manifestList struct {
	Tree      string       `json:"tree"`
	ID        string       `json:"id"`
	Aggregate string       `json:"aggregate_sha256"`
	Files     []fileRecord `json:"files"`
}

type fileRecord struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
}

func parseManifest(data []byte) (*manifest, error) {
	var file manifestFile
	if err := decodeJSON(data, &file); err != nil {
		return nil, err
	}
	if file.Algorithm != "" && !strings.EqualFold(file.Algorithm, "sha256") {
		return nil, &fault{cause: fmt.Sprintf("its algorithm is %q, and only sha256 is known", file.Algorithm), mend: "generate the manifest again"}
	}
	m := &manifest{digests: map[string][sha256.Size]byte{}}
	var whole []byte // the top-level aggregate has a recipe of its own, without sizes
	for _, tree := range file.Trees {
		m.addList("tree "+oneLine(tree.Tree), tree)
		whole = fmt.Appendf(whole, "%s\x00%s\n", tree.Tree, tree.Aggregate)
	}
	for _, skill := range file.Entries {
		m.addList("skill "+oneLine(skill.ID), skill)
	}
	for _, record := range file.RootFiles {
		m.addFile(record)
		whole = fmt.Appendf(whole, "%s\x00%s\n", record.Path, record.SHA256)
	}
	if file.Aggregate != "" {
		m.addAggregate("all assets", whole, file.Aggregate)
	}
	return m, nil
}

func (m *manifest) addList(name string, list manifestList) {
	var text []byte
	for _, record := range list.Files { // in stored order, which is not plain string order
		m.addFile(record)
		text = fmt.Appendf(text, "%s\x00%s\x00%d\n", record.Path, record.SHA256, record.Bytes)
	}
	m.addAggregate(name, text, list.Aggregate)
}

func (m *manifest) addFile(record fileRecord) {
	var digest [sha256.Size]byte
	decoded, _ := hex.DecodeString(record.SHA256) // a malformed digest matches no file
	copy(digest[:], decoded)
	m.digests[strings.Clone(record.Path)] = digest
}

func (m *manifest) addAggregate(name string, text []byte, stated string) {
	sum := sha256.Sum256(text)
	m.aggregates = append(m.aggregates, Aggregate{Name: name, OK: strings.EqualFold(hex.EncodeToString(sum[:]), stated)})
}

// integrity compares the bytes of the file at path with the source's manifests.
func (o *origin) integrity(path string, data []byte) Integrity {
	for _, m := range o.digests {
		if m == nil {
			continue
		}
		want, listed := m.digests[path]
		if !listed {
			continue
		}
		if sha256.Sum256(data) == want {
			return Verified
		}
		// Git changes line ends on checkout, in either direction.
		lf := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		if sha256.Sum256(lf) == want || sha256.Sum256(bytes.ReplaceAll(lf, []byte("\n"), []byte("\r\n"))) == want {
			return Verified
		}
		return Modified
	}
	return Unlisted
}
