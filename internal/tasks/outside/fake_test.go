//go:build unix

package outside_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/cartpole"
)

// fake is a simulator program, written from the protocol's description alone. It
// plays CartPole, with the habits that its arguments name.
func fake(habits []string) {
	has := func(habit string) bool { return slices.Contains(habits, habit) }
	greeting := map[string]any{"troupe": 1, "name": "fake", "observations": 4, "actions": 2, "snapshots": has("snapshots"), "masked": has("masked")}
	for habit, change := range map[string]map[string]any{
		"version-2": {"troupe": 2}, "renamed": {"name": "other"}, "three-actions": {"actions": 3}, "no-observations": {"observations": 0},
		"upside-down": {"continuous": true, "low": []int{0, 1}, "high": []int{1, 0}},
	} {
		for key, value := range change {
			if has(habit) {
				greeting[key] = value
			}
		}
	}
	_ = json.NewEncoder(os.Stdout).Encode(greeting)

	copies := map[int]envs.Env{}
	for lines, requests := bufio.NewScanner(os.Stdin), 0; lines.Scan(); requests++ {
		var r struct {
			Do              string
			Copies, Actions []int
			Seeds           []int32
			States          []string
		}
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			panic(err)
		}
		reply := map[string][]any{}
		add := func(key string, item any) { reply[key] = append(reply[key], item) }
		for i, number := range r.Copies {
			if copies[number] == nil {
				copies[number] = cartpole.Simulator{}.New()
			}
			switch env := copies[number]; r.Do {
			case "reset":
				env.Reset(uint64(r.Seeds[i]))
				if has("unseeded") || has("unseeded-later") && number == 3 {
					env.Reset(rand.Uint64())
				}
			case "step":
				if has("masked") && r.Actions[i] != 1 {
					panic("a forbidden action")
				}
				step := env.Step(r.Actions[i])
				add("rewards", step.Reward)
				add("terminated", step.Terminated)
				add("truncated", step.Truncated)
			case "save":
				state, _ := json.Marshal(env.State())
				add("states", string(state))
			case "load":
				_ = json.Unmarshal([]byte(r.States[i]), env.State())
				if has("forgetful") {
					_ = json.Unmarshal([]byte(`{"Spin": 0}`), env.State())
				}
			}
			observation := make([]float32, 4)
			copies[number].Observe(observation, nil)
			add("observations", observation)
			if has("masked") {
				add("allowed", []bool{false, !has("dead-end")})
			}
		}
		line, _ := json.Marshal(reply)
		// It dies twice in all, since a third death on one ticket would rightly end the run.
		if has("mortal") && requests == 150 && (os.Mkdir("died", 0o777) == nil || os.Mkdir("died again", 0o777) == nil) {
			os.Exit(1)
		}
		if r.Do == "step" && (!has("later") || slices.Contains(r.Copies, 3)) {
			line = []byte(misbehave(has, string(line)))
		}
		fmt.Printf("%s\r\n", line)
	}
}

func misbehave(has func(string) bool, line string) string {
	switch {
	case has("crash"):
		fmt.Fprintln(os.Stderr, "Traceback:\n  the cart has \x1b[1m left the track")
		os.Exit(3)
	case has("hang"):
		_ = os.WriteFile("hanging", nil, 0o666)
		time.Sleep(time.Hour)
	case has("chatty"):
		return "step done\n" + line
	case has("error"):
		return `{"error": "no such port"}`
	case has("nan"):
		return strings.Replace(line, `"rewards":[1`, `"rewards":[NaN`, 1)
	case has("null"):
		return strings.Replace(line, `"rewards":[1`, `"rewards":[null`, 1)
	case has("huge"):
		return strings.Replace(line, `"observations":[[`, `"observations":[[1e39,`, 1)
	case has("wide"):
		return strings.Replace(line, `"observations":[[`, `"observations":[[0,`, 1)
	case has("stray-mask"):
		return strings.Replace(line, `{`, `{"action_mask":[],`, 1)
	case has("misspelt"):
		return strings.Replace(line, `"rewards"`, `"reward"`, 1)
	}
	return line
}
