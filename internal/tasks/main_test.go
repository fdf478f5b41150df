//go:build unix

package tasks_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/tasks"
)

// asLibrary is the environment variable that makes the programs those of a user's own task.
const asLibrary = "TROUPE_TEST_LIBRARY"

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "queue-program":
		serveQueues(os.Args[2], os.Args[3], os.Args[4])
	case os.Getenv(asLibrary) != "":
		os.Args[0] = os.Getenv(commandtest.Program)
		troupe.Main(troupe.Task[queues, int]{Name: "queues"})
	default:
		commandtest.Main(m, tasks.All...)
	}
}

// queues is a user's simulator. It keeps the contract, in the ways that are the
// hardest on an actor: its lists are nil at some times and empty at others.
type queues struct {
	Table        troupe.File
	Observations int `default:"2"`
	Actions      int `default:"2"`
	Flags        int // truth values in the state
}

func (q *queues) Shape() envs.Shape {
	return envs.Shape{Observations: q.Observations, Actions: q.Actions}
}

func (q *queues) New() envs.Env { return &queue{Flags: make([]bool, q.Flags)} }

type queue struct {
	Waiting []int
	Rare    []int    // is emptied and seldom filled
	Alarms  []string // is set to nil
	Flags   []bool
	Steps   int
	Random  envs.Random
}

func (q *queue) State() any { return q }

func (q *queue) Reset(seed uint64) {
	*q = queue{Waiting: q.Waiting[:0], Rare: q.Rare[:0], Flags: q.Flags, Random: envs.Random(seed)}
}

func (q *queue) Observe(observation []float32, _ []bool) {
	clear(observation)
	observation[0] = float32(len(q.Waiting))
}

func (q *queue) Step(action int) envs.Step {
	const episodeSteps = 20
	q.Steps++
	q.Waiting = append(q.Waiting, q.Steps)
	if action == 1 {
		q.Waiting = slices.Delete(q.Waiting, 0, 1)
	}
	if q.Random.IntN(episodeSteps) == 0 {
		q.Rare = append(q.Rare, q.Steps)
	}
	q.Alarms = nil
	if q.Random.IntN(2) == 0 {
		q.Alarms = []string{"late"}
	}
	return envs.Step{Reward: -float64(len(q.Waiting)), Truncated: q.Steps == episodeSteps}
}

// writeProgram makes that simulator a program, which has snapshots if that is its name.
func writeProgram(sh *commandtest.Shell, name string, observations, actions int) {
	self, err := os.Executable()
	must(err)
	sh.Script(name, fmt.Sprintf("exec '%s' queue-program %s %d %d", self, name, observations, actions))
}

func serveQueues(name, observations, actions string) {
	width, err := strconv.Atoi(observations)
	must(err)
	fmt.Printf(`{"troupe": 1, "observations": %d, "actions": %s, "snapshots": %t}`+"\n", width, actions, name == "snapshots")
	copies := map[int]*queue{}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			Do              string
			Copies, Actions []int
			Seeds           []uint64
			States          []string
		}
		var reply struct {
			Observations [][]float32 `json:"observations,omitempty"`
			Rewards      []float64   `json:"rewards,omitempty"`
			Terminated   []bool      `json:"terminated,omitempty"`
			Truncated    []bool      `json:"truncated,omitempty"`
			States       []string    `json:"states,omitempty"`
		}
		must(json.Unmarshal(lines.Bytes(), &request))
		for i, number := range request.Copies {
			switch request.Do {
			case "reset":
				copies[number] = new(queue)
				copies[number].Reset(request.Seeds[i])
			case "load":
				copies[number] = new(queue)
				must(json.Unmarshal([]byte(request.States[i]), copies[number]))
			case "step":
				step := copies[number].Step(request.Actions[i])
				reply.Rewards = append(reply.Rewards, step.Reward)
				reply.Terminated = append(reply.Terminated, step.Terminated)
				reply.Truncated = append(reply.Truncated, step.Truncated)
			case "save":
				state, err := json.Marshal(copies[number])
				must(err)
				reply.States = append(reply.States, string(state))
			}
			observation := make([]float32, width)
			copies[number].Observe(observation, nil)
			reply.Observations = append(reply.Observations, observation)
		}
		must(json.NewEncoder(os.Stdout).Encode(reply))
	}
}

// failed reports whether a learner has ended with an error.
func failed(learner *commandtest.Process) bool {
	return strings.Contains("\n"+learner.Log(), "\nlearner: ")
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
