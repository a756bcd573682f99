// Dist builds Roster's release files: for each target an archive with a static
// binary, one .mcpb bundle for desktop hosts, and their checksums. The same
// source, version and Go toolchain give the same bytes. It signs and publishes
// nothing.
//
// Run it from the root of the repository:
//
//	go run ./cmd/roster/internal/dist [-out DIR] [-version X.Y.Z] [-targets linux/amd64,...]
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

// untaggedVersion is for a source tree without a release tag.
const untaggedVersion = "0.1.0-dev"

// A bundle's version must be a semantic one.
var semanticVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// A target is a system that Roster is built for.
type target struct{ os, arch string }

// A binary is Roster, built for one target.
type binary struct {
	target
	data []byte
}

func main() {
	out := flag.String("out", "dist", "the `folder` to write to")
	version := flag.String("version", "", "the `version` to stamp (default: from the nearest v* tag)")
	targets := flag.String("targets", allTargets, "a comma-separated `list` of systems, each with or without its processor")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*out, *version, *targets); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(out, version, targetList string) error {
	targets, err := parseTargets(targetList)
	if err != nil {
		return err
	}
	if version == "" {
		version = taggedVersion()
	}
	if version = strings.TrimPrefix(version, "v"); !semanticVersion.MatchString(version) {
		return fmt.Errorf("version %q is not of the form 1.2.3 or 1.2.3-rc.1", version)
	}
	documents, err := readDocuments(os.DirFS("."))
	if err != nil {
		return fmt.Errorf("%w; run this from the root of the repository", err)
	}

	var binaries []binary
	for _, t := range targets {
		fmt.Fprintf(os.Stderr, "building %s for %s/%s\n", version, t.os, t.arch)
		data, err := build(t, version)
		if err != nil {
			return err
		}
		binaries = append(binaries, binary{t, data})
	}
	return writeRelease(out, version, binaries, documents)
}

// parseTargets reads a list such as "linux,darwin/arm64".
func parseTargets(list string) ([]target, error) {
	var targets []target
	for wanted := range strings.SplitSeq(list, ",") {
		wanted = strings.TrimSpace(wanted)
		known := false
		for name := range strings.SplitSeq(allTargets, ",") {
			system, arch, _ := strings.Cut(name, "/")
			if wanted != name && wanted != system {
				continue
			}
			known = true
			if t := (target{system, arch}); !slices.Contains(targets, t) {
				targets = append(targets, t)
			}
		}
		if !known {
			return nil, fmt.Errorf("no target %q; the targets are %s", wanted, allTargets)
		}
	}
	return targets, nil
}

func taggedVersion() string {
	described, err := exec.Command("git", "describe", "--tags", "--match", "v[0-9]*", "--dirty").Output()
	if err != nil {
		return untaggedVersion
	}
	return strings.TrimSpace(string(described))
}

func build(t target, version string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "roster-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	path := filepath.Join(dir, "roster")
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags", "-s -w -X main.version="+version, "-o", path, "./cmd/roster")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("building for %s/%s: %w", t.os, t.arch, err)
	}
	return os.ReadFile(path)
}

// writeRelease writes the archives, the bundle and checksums.txt to out.
func writeRelease(out, version string, binaries []binary, documents []member) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums strings.Builder
	write := func(name string, pack func(io.Writer, []member) error, members []member) error {
		file, err := os.Create(filepath.Join(out, name))
		if err != nil {
			return err
		}
		defer file.Close()
		sum := sha256.New()
		if err := pack(io.MultiWriter(file, sum), members); err != nil {
			return fmt.Errorf("writing %s: %w", name, err)
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sum.Sum(nil), name)
		fmt.Println(file.Name())
		return file.Close()
	}

	for _, b := range binaries {
		program, extension, pack := "roster", ".tar.gz", writeTarGz
		if b.os == "windows" {
			program, extension, pack = "roster.exe", ".zip", writeZip
		}
		// A folder of its own, so that unpacking never replaces a README.md.
		folder := fmt.Sprintf("roster_%s_%s_%s", version, b.os, b.arch)
		members := append([]member{{program, 0o755, b.data}}, documents...)
		for i := range members {
			members[i].name = folder + "/" + members[i].name
		}
		if err := write(folder+extension, pack, members); err != nil {
			return err
		}
	}

	bundle, err := bundleMembers(version, binaries)
	if err != nil {
		return err
	}
	if err := write("roster_"+version+".mcpb", writeZip, append(bundle, documents...)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), []byte(checksums.String()), 0o644)
}
