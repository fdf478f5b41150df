package demands

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

// maxArchiveBytes bounds what an archive unpacks to. The largest published set is a gigabyte.
const maxArchiveBytes = 16 << 30

func isArchive(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
}

// readArchive reads a gzipped tar file, which is how SNDlib publishes a set.
func readArchive(name string) (Input, error) {
	file, err := os.Open(name)
	if err != nil {
		return Input{}, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return Input{}, errDamaged(name, err)
	}
	archive := tar.NewReader(unzipped)
	b := newBatch()
	var size int64
	for files := 0; ; files++ {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Input{}, errDamaged(name, err)
		}
		size += member.Size
		if files == maxFiles || size > maxArchiveBytes || member.Size > maxBytes {
			return Input{}, fmt.Errorf("%s is past the limits of %d files, %d GiB in all, and %d MiB in one", name, maxFiles, maxArchiveBytes>>30, maxBytes>>20)
		}
		if member.Typeflag != tar.TypeReg || slices.ContainsFunc(strings.Split(path.Clean(member.Name), "/"), isHidden) {
			continue
		}
		raw := make([]byte, member.Size)
		if _, err := io.ReadFull(archive, raw); err != nil {
			return Input{}, errDamaged(name, err)
		}
		text, err := textfile.Decode(raw)
		if err := cmp.Or(err, b.read(name+": "+member.Name, text), checkSize(name, len(b.matrices), len(b.pairs))); err != nil {
			return Input{}, err
		}
	}
	if _, err := io.Copy(io.Discard, io.LimitReader(unzipped, maxBytes)); err != nil { // gzip's checksum comes last
		return Input{}, errDamaged(name, err)
	}
	return join(name, []*batch{b})
}

func errDamaged(name string, err error) error {
	return fmt.Errorf("%s: the archive is damaged or cut off (%w); copy it again", name, err)
}
