package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

var checkPlatforms = flag.Bool("platforms.check", false, "Type-check the programs for every platform.")

type importer func(path string) *types.Package

func (i importer) Import(path string) (*types.Package, error) { return i(path), nil }

// Compiling for six platforms takes many minutes. What breaks one is nearly always
// a name that it lacks, and checking our own types finds that in seconds.
func TestProgramsTypeCheckOnEveryPlatform(t *testing.T) {
	if !*checkPlatforms {
		t.Skip(".ci/dist runs this, with -platforms.check")
	}
	positions := token.NewFileSet()
	parsed := map[string]*ast.File{}
	for _, platform := range platforms {
		env := []string{"GOOS=" + path.Dir(platform), "GOARCH=" + path.Base(platform), "CGO_ENABLED=0"}
		listing, err := run("../..", env, "go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", "./cmd/...")
		if err != nil {
			t.Fatal(err)
		}
		checked := map[string]*types.Package{"unsafe": types.Unsafe}
		for packages := json.NewDecoder(strings.NewReader(listing)); packages.More(); {
			var p struct {
				ImportPath, Dir string
				GoFiles         []string
				ImportMap       map[string]string
				Module          struct{ Main bool }
			}
			if err := packages.Decode(&p); err != nil {
				t.Fatal(err)
			} else if checked[p.ImportPath] != nil {
				continue
			}
			var files []*ast.File
			for _, name := range p.GoFiles {
				name = filepath.Join(p.Dir, name)
				if parsed[name] == nil {
					if parsed[name], err = parser.ParseFile(positions, name, nil, parser.SkipObjectResolution); err != nil {
						t.Fatal(err)
					}
				}
				files = append(files, parsed[name])
			}
			config := types.Config{IgnoreFuncBodies: !p.Module.Main, Importer: importer(func(path string) *types.Package {
				return checked[cmp.Or(p.ImportMap[path], path)]
			})}
			if checked[p.ImportPath], err = config.Check(p.ImportPath, positions, files, nil); err != nil {
				t.Fatalf("%s: %v", platform, err)
			}
		}
	}
}
