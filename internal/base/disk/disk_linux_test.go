package disk

import (
	"os"
	"testing"
)

func TestAFullDiskIsRecognised(t *testing.T) {
	if err := os.WriteFile("/dev/full", []byte("x"), 0o666); !IsFull(err) {
		t.Errorf("%v is not taken for a full disk", err)
	}
	if err := os.WriteFile(t.TempDir(), []byte("x"), 0o666); err == nil || IsFull(err) {
		t.Errorf("writing to a folder gave %v", err)
	}
}
