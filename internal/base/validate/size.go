package validate

import "fmt"

// Size requires that something would take at most so many bytes. The remedy names the flags to change.
func Size(what string, bytes, most int, remedy string) error {
	if bytes <= most {
		return nil
	}
	const mebibyte = 1 << 20
	return fmt.Errorf("%s would take %d MiB, and the limit is %d MiB: %s", what, (bytes+mebibyte-1)/mebibyte, most/mebibyte, remedy)
}
