package subprocess

import (
	"os"
	"strconv"
)

// parentVariable holds the id of a process that this one must not outlive.
const parentVariable = "TROUPE_PARENT"

// EndWithParent ends this process soon after the one that $TROUPE_PARENT names, if it names
// any. It is for callers that cannot see to that themselves once they are killed.
func EndWithParent() {
	id, err := strconv.Atoi(os.Getenv(parentVariable))
	if err != nil {
		return
	}
	_ = os.Unsetenv(parentVariable) // our own children have us to look to
	go func() {
		awaitEnd(id)
		os.Exit(1)
	}()
}
