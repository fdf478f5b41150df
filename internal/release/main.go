// Command release writes the release archives of the checkout's last commit.
//
// It builds from a fresh clone, so the archives depend only on that commit, its
// tags and the version of Go, and anyone can make the same bytes again.
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var platforms = []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64", "windows/arm64"}

// shipped are the committed files and folders that go beside the programs.
var shipped = []string{"LICENSE", "README.md", "CHANGELOG.md", "docs", "examples"}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	out := flag.String("out", "dist", "the folder for the archives and SHA256SUMS")
	only := flag.String("platforms", strings.Join(platforms, ","), "those to build for")
	flag.Parse()
	if err := release(*out, strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(out string, wanted []string) error {
	for _, platform := range wanted {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("there is no platform %q: they are %s", platform, strings.Join(platforms, ", "))
		}
	}
	root, err := run("", nil, "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return err
	}
	if changes, _ := run(root, nil, "git", "status", "--porcelain"); changes != "" {
		log.Print("changes that are not committed are left out")
	}
	scratch, err := os.MkdirTemp("", "troupe-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	source := filepath.Join(scratch, "source")
	if _, err := run("", nil, "git", "clone", "--quiet", "--config", "core.autocrlf=false", root, source); err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range wanted {
		name, archive, err := build(source, filepath.Join(scratch, platform), platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

// build returns one platform's archive. It leaves the programs in bin.
func build(source, bin, platform string) (name string, archive []byte, err error) {
	goos := path.Dir(platform)
	goarch := path.Base(platform)
	env := []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off", "GOFLAGS=-mod=readonly"}
	if _, err := run(source, env, "go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s", "-o", bin+"/", "./cmd/..."); err != nil {
		return "", nil, err
	}
	programs, err := filepath.Glob(filepath.Join(bin, "*"))
	if err != nil {
		return "", nil, err
	}
	info, err := buildinfo.ReadFile(programs[0])
	if err != nil {
		return "", nil, err
	}
	committed, timeErr := run(source, nil, "git", "log", "-1", "--no-show-signature", "--format=%ct")
	seconds, parseErr := strconv.ParseInt(committed, 10, 64)
	files, filesErr := contents(source, programs)
	notices, noticesErr := licences(source, env)
	if err := errors.Join(timeErr, parseErr, filesErr, noticesErr); err != nil {
		return "", nil, err
	}
	folder := fmt.Sprintf("troupe-%s-%s-%s", info.Main.Version, goos, goarch)
	return pack(folder, append(files, file{name: "THIRD-PARTY-LICENSES", mode: 0o644, data: notices}), time.Unix(seconds, 0).UTC(), goos == "windows")
}

func contents(source string, programs []string) (files []file, err error) {
	add := func(name, from string, executable bool) {
		f := file{name: name, mode: 0o644}
		if executable {
			f.mode = 0o755
		}
		if err == nil {
			f.data, err = os.ReadFile(from)
		}
		files = append(files, f)
	}
	for _, program := range programs {
		add("bin/"+filepath.Base(program), program, true)
	}
	listing, listErr := run(source, nil, "git", append([]string{"ls-files", "-z", "--stage", "--"}, shipped...)...)
	for entry := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		about, name, _ := strings.Cut(entry, "\t") // git's mode, since not every file system has one
		add(name, filepath.Join(source, name), strings.HasPrefix(about, "100755"))
	}
	return files, errors.Join(listErr, err)
}

// licences returns those of Go and of every module that is linked in, most of
// which ask to go along with a binary.
func licences(source string, env []string) ([]byte, error) {
	listing, err := run(source, env, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}{{end}}{{end}}", "./cmd/...")
	if err != nil {
		return nil, err
	}
	dirs := map[string]string{}
	for line := range strings.SplitSeq(listing, "\n") {
		module, dir, _ := strings.Cut(line, "\t")
		dirs[module] = dir
	}
	dirs["Go and its standard library"] = dirs["golang.org/x/sys"] // the same licence, which not every installation of Go keeps
	var text []byte
	for _, module := range slices.Sorted(maps.Keys(dirs)) {
		entries, err := os.ReadDir(dirs[module])
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !legal.MatchString(e.Name()) })
		if len(entries) == 0 {
			return nil, fmt.Errorf("%s has no licence file", module)
		}
		for _, e := range entries {
			terms, err := os.ReadFile(filepath.Join(dirs[module], e.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "==== %s: %s ====\n\n%s\n", module, e.Name(), terms)
		}
	}
	return text, nil
}

var legal = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

// run returns what a program prints, or an error with its complaint.
func run(dir string, env []string, program string, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", program, args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
