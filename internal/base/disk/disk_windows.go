package disk

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

var (
	// Replacing an open file is denied, and moving one is a sharing violation.
	inUse = []error{windows.ERROR_ACCESS_DENIED, windows.ERROR_SHARING_VIOLATION, windows.ERROR_LOCK_VIOLATION}
	full  = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, windows.ERROR_DISK_QUOTA_EXCEEDED}
)

// Restrict keeps a folder, and what is in it, from other users. Windows ignores files' modes, so the
// folder gets an access list that names only this user and the system, which its files inherit.
func Restrict(dir string) error {
	if err := requireAccessLists(dir); err != nil {
		return err
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	// P takes nothing from the parent. Each entry Allows Full Access, and is inherited by files (OI) and folders (CI).
	descriptor, err := windows.SecurityDescriptorFromString(fmt.Sprintf("D:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)", user.User.Sid))
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	const what = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, what, nil, nil, list, nil)
}

func requireAccessLists(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	var flags uint32
	if err := windows.GetVolumeInformationByHandle(windows.Handle(folder.Fd()), nil, 0, nil, nil, &flags, nil, 0); err != nil {
		return err
	}
	if flags&windows.FILE_PERSISTENT_ACLS == 0 {
		return errors.New("its drive keeps no access rights, as one with FAT or exFAT does not")
	}
	return nil
}
