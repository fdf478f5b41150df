package demands

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

// maxFiles bounds a set. The largest that is published has 48,096.
const maxFiles = 1_000_000

// namesSeveral reports whether a path is a folder or a pattern. A file's own name may look like a pattern.
func namesSeveral(path string) bool {
	info, err := os.Stat(path)
	if err == nil {
		return info.IsDir()
	}
	return strings.ContainsAny(path, "*?[")
}

// list returns the files in a folder and in its folders, or in whatever matches a pattern,
// leaving out hidden ones.
func list(path string) ([]string, error) {
	roots, err := textfile.Expand(path)
	if err != nil {
		return nil, err
	}
	var files []string
	visit := func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(files) == maxFiles:
			return fmt.Errorf("%s has more than the limit of %d files", path, maxFiles)
		case entry.IsDir() && isHidden(entry.Name()) && !strings.HasSuffix(file, string(filepath.Separator)):
			return fs.SkipDir
		case !isHidden(entry.Name()) && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink):
			files = append(files, file)
		}
		return nil
	}
	for _, root := range roots {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // so that a link to a folder is followed
		}
		if err := filepath.WalkDir(root, visit); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") && name != "." && name != ".." || name == "__MACOSX"
}
