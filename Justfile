# Tests that need the public collections or the labelled queries read them from
# ROSTER_TEST_DATA, and say what they skipped without it.
shared_data := justfile_directory() / ".." / "shared" / "data"
export ROSTER_TEST_DATA := env("ROSTER_TEST_DATA", if path_exists(shared_data) == "true" { clean(shared_data) } else { "" })

modules := ". cmd/roster/e2e cmd/roster-bench"
concurrent := "./mcpserver ./mcpserver/internal/stdio ./mcpserver/review ./mcpserver/runner ./mcpserver/service ./security/proc ./workspace/parallel"

set positional-arguments

[private]
default:
    @just --list

# Build bin/roster
build:
    CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/roster

# Run the tests that need only Go
test *flags:
    go test "$@" ./...

# Test the packages in which goroutines share state, with the race detector
test-race *flags:
    CGO_ENABLED=1 go test -race "$@" {{ concurrent }}

# Test the encoder with the real model
test-model:
    ROSTER_TEST_MODEL=$(.ci/tools model)/model go test -count=1 -v -run RealModel ./search/meaning

# Test the encoder's arm64 code under an emulator
test-arm64:
    #!/usr/bin/env bash
    set -euo pipefail
    tools=$(.ci/tools model qemu)
    export ROSTER_TEST_MODEL=$tools/model
    [[ $(uname -sm) == "Linux x86_64" ]] || { echo "skipped arm64: the emulator is for Linux on x86-64"; exit; }
    export GOARCH=arm64
    go vet ./search/meaning/internal/kernel
    go test -exec "$tools/qemu/bin/qemu-execve-aarch64" ./search/meaning/internal/{kernel,bert}
    go test -exec "$tools/qemu/bin/qemu-execve-aarch64" -count=1 -short -v -run RealModel ./search/meaning

# Run a small trained model on llama-server and on Ollama, and score it on ten tasks
test-local-models *flags:
    ROSTER_TOOLS=$(.ci/tools llama smol) go test -C cmd/roster/e2e -count=1 -v -timeout 90m -run TrainedModel . -trained "$@"

# Build offline with real Gradle, through its wrapper, in the sandbox
test-gradle:
    tools=$(.ci/tools sandbox gradle) && ROSTER_TOOLS=$tools ROSTER_TEST_GRADLE=$tools/gradle go test -count=1 -v -timeout 30m -run RealGradle ./security/sandbox

# Run the same tests as a Windows build, under Wine
test-wine *flags:
    .ci/tools wine >/dev/null
    GOOS=windows go test -exec "$PWD/.ci/wine" -timeout 30m "$@" ./...

# Use the Windows archive under Wine, through a real MCP client
e2e-wine *flags:
    #!/usr/bin/env bash
    set -euo pipefail
    .ci/tools wine >/dev/null
    release=$(mktemp -d)
    trap 'rm -rf "$release"' EXIT
    go run ./cmd/roster/internal/dist -out "$release" -targets windows/amd64 >/dev/null
    ROSTER_TEST_ARCHIVE=$(echo "$release"/*.zip) GOOS=windows go test -C cmd/roster/e2e -exec "$PWD/.ci/wine" -count=1 -v -run Windows "$@" .

# Check formatting, the workflow and the view, vet for all three systems, and run golangci-lint
lint:
    #!/usr/bin/env bash
    set -euo pipefail
    tools=$(.ci/tools lint weblint)
    PATH=$tools/lint/bin:$tools/node/bin:$tools/npm/biome/node_modules/.bin:$tools/npm/typescript/node_modules/.bin:$PATH
    unformatted=$(gofmt -l .)
    [[ -z $unformatted ]] || { echo "run 'just fmt' for: $unformatted" >&2; exit 1; }
    actionlint
    biome check --error-on-warnings
    tsc --project mcpserver/view
    for system in windows darwin; do GOOS=$system go vet ./...; done
    for module in {{ modules }}; do (cd "$module" && go vet ./... && golangci-lint run); done

# Format the code and tidy the modules
fmt:
    gofmt -w .
    for module in {{ modules }}; do (cd "$module" && go mod tidy); done

# Run each fuzz target for the given time
fuzz time="5m":
    #!/usr/bin/env bash
    set -euo pipefail
    grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' . | while IFS=: read -r file target; do
        go test "$(dirname "$file")" -run '^$' -fuzz "^${target#func }\$" -fuzztime {{ time }} </dev/null
    done

# Measure ranking, speed and memory beside peers
bench *flags:
    ROSTER_TOOLS=$(.ci/tools npm sandbox model onnx) go run -C cmd/roster-bench . "$@"

# Test against real MCP clients and model servers, and once with each coding CLI
e2e *flags:
    ROSTER_TOOLS=$(.ci/tools npm sandbox view) go test -C cmd/roster/e2e -short -count=1 -parallel 4 -timeout 20m -v "$@" ./...

# Also run every other test of the coding CLIs, as runners and as hosts, and the soak
e2e-full *flags:
    ROSTER_TOOLS=$(.ci/tools npm llama sandbox view review) go test -C cmd/roster/e2e -count=1 -parallel 4 -timeout 40m -v "$@" ./...

# Build the release archives and the bundle in dist/
dist *flags:
    go run ./cmd/roster/internal/dist "$@"

# Call the server with MCP Inspector, as in: just inspect --method tools/list
inspect *flags: build
    tools=$(.ci/tools npm) && PATH=$tools/node/bin:$PATH "$tools/npm/inspector/node_modules/.bin/mcp-inspector" --cli bin/roster "$@"
