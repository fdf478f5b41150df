package commandtest

import "os"

// Copy puts a copy of a folder, such as a stored run, in the shell's own under a name.
func (s *Shell) Copy(name, from string) *Shell {
	if err := os.CopyFS(s.Path(name), os.DirFS(from)); err != nil {
		s.Fatal(err)
	}
	return s
}
