package cartpole

import (
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestMain(m *testing.M) { commandtest.Main(m, Task) }

func withStored(t *testing.T) *commandtest.Shell {
	return commandtest.New(t).Copy("run", "../../cli/command/testdata/format1/cartpole")
}
