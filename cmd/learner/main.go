// Command learner trains a policy on actors that it starts or that come to it.
package main

import (
	"os"

	"github.com/troupe/troupe/internal/cli/command"
	"github.com/troupe/troupe/internal/tasks"
)

func main() { command.Exit("learner", command.Learner(tasks.All, os.Args[1:])) }
