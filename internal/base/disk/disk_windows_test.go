package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tempDir is t.TempDir without os.RemoveAll, which Wine 8 cannot do.
func tempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "disk")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, path := range append(files, dir) {
			_ = os.Remove(path)
		}
	})
	return dir
}

func TestARenameOutlastsAProgramThatHasEitherFileOpen(t *testing.T) {
	for _, held := range []string{"new", "old"} {
		dir := tempDir(t)
		for _, name := range []string{"new", "old"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		scanner, err := os.Open(filepath.Join(dir, held))
		if err != nil {
			t.Fatal(err)
		}
		from := filepath.Join(dir, "new")
		to := filepath.Join(dir, "old")
		if os.Rename(from, to) == nil {
			t.Fatalf("holding the %s file stops nothing here", held)
		}
		time.AfterFunc(100*time.Millisecond, func() { _ = scanner.Close() })
		err = Rename(from, to)
		if text, _ := os.ReadFile(to); err != nil || string(text) != "new" {
			t.Errorf("with the %s file held: %v, and the file has %q", held, err, text)
		}
	}
}

func TestAFullDiskIsRecognised(t *testing.T) {
	for code, want := range map[syscall.Errno]bool{112: true, 39: true, 1295: true, 5: false} {
		if IsFull(&fs.PathError{Err: code}) != want {
			t.Errorf("error %d, %q, is misjudged", code, code)
		}
	}
}

func TestARestrictedFolderNamesOnlyItsUserAndTheSystem(t *testing.T) {
	dir := tempDir(t)
	file := filepath.Join(dir, "rows.csv")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if err := Restrict(dir); err != nil {
		t.Fatal(err)
	}
	requirePrivate(t, dir)
	requirePrivate(t, file)
}

func requirePrivate(t *testing.T, path string) {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		t.Fatal(err)
	}
	list, _, err := descriptor.DACL()
	if err != nil || list == nil || list.AceCount == 0 {
		t.Fatalf("%v has no access list: %v", descriptor, err)
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		t.Fatal(err)
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(list, i, &entry); err != nil {
			t.Fatal(err)
		}
		who := (*windows.SID)(unsafe.Pointer(&entry.SidStart))
		if !who.Equals(user.User.Sid) && !who.IsWellKnown(windows.WinLocalSystemSid) {
			t.Errorf("%v lets in %v", descriptor, who)
		}
	}
}
