package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

var (
	// Replacing an open file is denied, and moving one is a sharing violation.
	inUse = []error{windows.ERROR_ACCESS_DENIED, windows.ERROR_SHARING_VIOLATION, windows.ERROR_LOCK_VIOLATION}
	full  = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, windows.ERROR_DISK_QUOTA_EXCEEDED}
)

// Restrict keeps a folder, and what is in it, from other users. Windows ignores files' modes, so
// each gets an access list that names only this user and the system, which new files inherit.
func Restrict(dir string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	// P takes nothing from the parent. Each entry Allows Full Access, and is inherited by files (OI) and folders (CI).
	descriptor, err := windows.SecurityDescriptorFromString(fmt.Sprintf("D:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)", user.User.Sid))
	if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // a link's target is not ours to change
			return err
		}
		return setAccess(filepath.Join(dir, name), descriptor)
	})
}

func setAccess(path string, descriptor *windows.SECURITY_DESCRIPTOR) error {
	file, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const foldersToo = windows.FILE_FLAG_BACKUP_SEMANTICS
	handle, err := windows.CreateFile(file, windows.READ_CONTROL|windows.WRITE_DAC, shared, nil, windows.OPEN_EXISTING, foldersToo, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle)
	var flags uint32
	if err := windows.GetVolumeInformationByHandle(handle, nil, 0, nil, nil, &flags, nil, 0); err != nil {
		return err
	}
	if flags&windows.FILE_PERSISTENT_ACLS == 0 {
		return errors.New("its drive keeps no access rights, as one with FAT or exFAT does not")
	}
	return windows.SetKernelObjectSecurity(handle, windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, descriptor)
}
