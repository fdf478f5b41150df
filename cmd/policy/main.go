// Command policy evaluates and runs trained policies.
package main

import (
	"os"

	"github.com/troupe/troupe/internal/cli/command"
	"github.com/troupe/troupe/internal/tasks"
	"github.com/troupe/troupe/k8s/autoscale"
)

// The autoscaler is not in tasks.All, so that only this program links client-go.
func main() { command.Exit("policy", command.Policy(append(tasks.All, autoscale.Task), os.Args[1:])) }
