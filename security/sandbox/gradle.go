package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"

	"roster/security"
)

// Gradle takes locks in its home folder even to read. So commands get one of
// their own, with links to what the user's Gradle has downloaded.
const (
	gradleHome = ".cache/gradle"
	// gradleDependencies is what Gradle calls a read-only dependency cache.
	gradleDependencies = gradleHome + "/read-only"
)

func (sh *Shell) usersGradle() string {
	return cmp.Or(sh.setting("GRADLE_USER_HOME"), filepath.Join(sh.folders.Home, ".gradle"))
}

// gradleDownloads maps each place in the commands' home folder to the download
// that belongs there: the wrapper's distributions with the files that mark them
// complete, JDKs, and dependencies.
func (sh *Shell) gradleDownloads() map[string]string {
	users := sh.usersGradle()
	downloads := make(map[string]string)
	folders := slices.DeleteFunc(glob(users, "wrapper/dists/*/*/*", "jdks/*"), func(path string) bool { return !isFolder(path) })
	for _, path := range append(folders, glob(users, "wrapper/dists/*/*/*.ok")...) {
		rel, _ := security.Within(users, path)
		downloads[filepath.Join(gradleHome, rel)] = path
	}
	for _, path := range glob(users, "caches/modules-2") {
		downloads[filepath.Join(gradleDependencies, "modules-2")] = path
	}
	return downloads
}

func (sh *Shell) linkGradle() error {
	for place, download := range sh.gradleDownloads() {
		for _, target := range resolve([]string{download}) {
			if err := makeLink(sh.home, place, target); err != nil {
				return err
			}
		}
	}
	return nil
}

// gradleEnvironment is needed because Java does not take its home folder from HOME.
func (sh *Shell) gradleEnvironment(home string) []string {
	env := []string{"GRADLE_USER_HOME=" + filepath.Join(home, gradleHome)}
	if isDir(sh.home, gradleDependencies) { // Gradle warns of one that is missing
		env = append(env, "GRADLE_RO_DEP_CACHE="+filepath.Join(home, gradleDependencies))
	}
	return env
}
