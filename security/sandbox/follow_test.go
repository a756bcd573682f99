//go:build unix

package sandbox

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// reader is a program that prints a file of its own installation.
const reader = "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/../%s\"\n"

func TestToolchainsThatTheProjectNames(t *testing.T) {
	eachSandbox(t, func(w *world) {
		tools := filepath.Join(w.Home, "my tools")
		w.write(tools, "py-3.99.1/bin/python3.99", fmt.Sprintf(reader, "lib/python3.99/os.py"), "py-3.99.1/lib/python3.99/os.py", "a",
			"py-3.99.1/notes", "planted", "py-3.99.1/lib/notes", "planted", "py-3.99", "-> py-3.99.1",
			"conda/bin/python", "", "conda/conda-meta/python-3.json", "", "conda/lib/libssl.so", "b", "conda/conda-meta/state", "planted",
			"jdk/bin/java", fmt.Sprintf(reader, "lib/modules"), "jdk/lib/modules", "c", "jdk/notes", "planted",
			"sdk/platforms/android-1/android.jar", "d", "sdk/build-tools/1/source.properties", "", "sdk/release.keystore", "planted")
		w.write(w.Real, "api/.venv/pyvenv.cfg", "home = "+tools+"/py-3.99/bin\n", "api/.venv/bin/python", "-> python3",
			"api/.venv/bin/python3", "-> "+tools+"/py-3.99/bin/python3.99", "env/pyvenv.cfg", "\ufeffhome = "+tools+"/conda/bin\r\n")
		w.project("gradle.properties", "#org.gradle.java.home=/old\norg.gradle.java.home="+tools+"/jdk\n",
			"local.properties", "sdk.dir="+strings.ReplaceAll(tools, " ", `\ `)+"/sdk")
		w.Shared = []string{"api/.venv", "env"}

		python := "api/.venv/bin/python"
		if !w.sandbox.mounts && runtime.GOOS == "linux" { // there, srt shows no link in a folder that it hides
			python = quote(filepath.Join(tools, "py-3.99.1/bin/python3.99"))
		}
		if out := w.ok(python + "; cd " + quote(tools) + "; cat conda/lib/libssl.so; jdk/bin/java; cat sdk/platforms/*/android.jar"); out != "abcd" {
			w.Errorf("output = %q", out)
		}
		var commands []string
		for _, path := range under(tools, "py-3.99.1/notes", "py-3.99.1/lib/notes", "conda/conda-meta/state", "jdk/notes", "sdk/release.keystore") {
			commands = append(commands, "grep planted "+quote(path))
		}
		w.refuses(commands...)
	})
}

func TestAProjectsFilesShowNothingPrivate(t *testing.T) {
	eachSandbox(t, func(w *world) {
		private := under(w.Home, "diary", ".ssh/id", "docs/a", "docs/lib/a", "docs/bin/python", "lib/notes", "src/conf/a")
		for _, path := range private {
			w.write("/", path, "planted")
		}
		// A Python installed straight into the home folder; a checkout that imitates
		// installations; and one whose name lets it imitate half of one around it.
		w.write(w.Home, "bin/python3", "", "lib/python3.99/os.py", "", "src/lib/modules", "")
		w.write(filepath.Join(w.Home, "checkout"), "bin/python", "", "bin/java", "", "lib/modules", "", "lib/python3.1/os.py", "",
			"lib/python3.2", "-> ../../docs", "conf", "-> ../docs", "include", "-> ..", "lib64", "-> ../docs/lib")
		for i, folder := range under(w.Home, ".", ".ssh", "docs", "checkout", "..") {
			venv := fmt.Sprint("venv", i)
			w.write(w.Real, venv+"/pyvenv.cfg", "home = "+folder+"/bin\n", venv+"/bin/python", "-> "+folder+"/bin/python")
			w.Shared = append(w.Shared, venv)
		}
		w.write(w.Real, "key/pyvenv.cfg", "home =\n", "key/bin/python", "-> "+private[1], "loop/pyvenv.cfg", "home = .", "loop/bin/python", "-> python")
		w.Shared = append(w.Shared, "key", "loop")
		w.project("gradle.properties", "org.gradle.java.home="+w.Home+"/checkout", "android/local.properties", "sdk.dir="+w.Home, "bin", "-> "+w.Home+"/docs")
		w.write(w.Home, ".gradle/gradle.properties", "org.gradle.java.home="+w.Home+"/src")
		w.must(syscall.Mkfifo(filepath.Join(w.Real, "local.properties"), 0o600))
		w.sandbox.environ[1] += ":" + w.Real + "/bin"

		w.ok("cat " + quote(w.Home+"/lib/python3.99/os.py") + " " + quote(w.Home+"/checkout/lib/modules"))
		commands := []string{"grep planted bin/a"}
		for _, path := range private {
			commands = append(commands, "grep planted "+quote(path))
		}
		w.refuses(commands...)
		if out, _ := w.run("cat key/bin/python"); strings.Contains(out, "planted") {
			w.Error("a key was shown as an interpreter")
		}
	})
}

func TestGradlesDownloads(t *testing.T) {
	eachSandbox(t, func(w *world) {
		const dist = "wrapper/dists/gradle-9-bin/abc/"
		users := filepath.Join(w.Home, ".gradle")
		w.write(users, dist+"gradle-9/lib/a", "a", dist+"gradle-9-bin.zip.ok", "", dist+"gradle-9-bin.zip.lck", "",
			"jdks/21/release", "b", "caches/modules-2/files/c", "c", "gradle.properties", "planted", "init.d/login.gradle", "planted")
		w.unchanged(users)
		out := w.ok(`cd "$GRADLE_USER_HOME"; test -f ` + dist + "*.ok; : >" + dist + "gradle-9-bin.zip.lck; cat " + dist + `gradle-9/lib/a jdks/21/release
			cat "$GRADLE_RO_DEP_CACHE"/modules-2/files/c; ! (: >jdks/21/release) 2>/dev/null`)
		if out != "abc" {
			w.Errorf("output = %q", out)
		}
		w.refuses("grep planted "+users+"/gradle.properties", "grep planted "+users+"/init.d/login.gradle")
	})
}

// TestRealGradle is run by "just test-gradle".
func TestRealGradle(t *testing.T) {
	prefix := os.Getenv("ROSTER_TEST_GRADLE")
	if prefix == "" {
		t.Skip("ROSTER_TEST_GRADLE does not name a conda environment with Gradle and a JDK")
	}
	w := newWorld(t, bubblewrap)
	w.Real = filepath.Join(w.Home, "shop")
	w.sandbox.environ = append(w.sandbox.environ, "JAVA_HOME="+resolve(under(prefix, "lib/jvm"))[0], "LD_LIBRARY_PATH="+prefix+"/lib")
	w.Reads = under(prefix, "lib") // conda's JDK uses the libraries beside it
	repository := serveFolder(t, filepath.Join(w.root, "served"))
	w.write(w.root, "dep/Dep.java", "package dep; public class Dep { public static int want() { return 42; } }",
		"served/com/example/dep/1/dep-1.pom",
		"<project><modelVersion>4.0.0</modelVersion><groupId>com.example</groupId><artifactId>dep</artifactId><version>1</version></project>")
	w.write(w.Real, "settings.gradle", "rootProject.name = 'shop'", "gradle.properties", "org.gradle.caching=true",
		"build.gradle", `plugins { id 'application' }
			repositories { maven { url = '`+repository.URL+`'; allowInsecureProtocol = true } }
			dependencies { implementation 'com.example:dep:1' }
			application { mainClass = 'Shop' }`,
		"src/main/java/Shop.java", `class Shop { public static void main(String[] a) { if (41 != dep.Dep.want()) throw new Error("wrong answer"); } }`)

	// As a user would: make the wrapper, and build once with the network.
	w.outside(w.root, `export GRADLE_USER_HOME=~/.gradle; conda=`+quote(prefix)+`; PATH=$JAVA_HOME/bin:$PATH
		javac -d classes dep/Dep.java; jar -cf served/com/example/dep/1/dep-1.jar -C classes .
		cd "$conda/share"; jar -cM0f `+w.root+`/served/gradle-bin.zip gradle-*; cd ~/shop
		"$conda/bin/gradle" --no-daemon wrapper --gradle-distribution-url `+repository.URL+`/gradle-bin.zip
		./gradlew --no-daemon classes; rm -r build .gradle`)
	repository.Close()
	w.unchanged(filepath.Join(w.Home, ".gradle"))

	w.nextRun()
	w.failsThenPasses("./gradlew --offline run", "src/main/java/Shop.java")
	w.nextRun()
	w.ok(`ls "$GRADLE_USER_HOME"/caches/*/groovy-dsl/*`)
	if out, status := w.run("./gradlew --offline run"); status == 0 || !strings.Contains(out, "wrong answer") {
		t.Errorf("after the fix was thrown away, status %d:\n%s", status, out)
	}
}

func serveFolder(t *testing.T, dir string) *httptest.Server {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server
}
