// Command actor does tickets for a learner, from any machine.
package main

import (
	"os"

	"github.com/troupe/troupe/internal/cli/command"
	"github.com/troupe/troupe/internal/tasks"
)

func main() { command.Exit("actor", command.Actor(tasks.All, os.Args[1:])) }
