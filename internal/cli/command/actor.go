package command

import (
	"cmp"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/protocol"
)

const actorDescription = `Do tickets for a learner. The task, its settings and its inputs all come from there.

  actor --nats nats://learner:4222 --token-file actor.token`

const (
	siteExample    = "\n  actor --nats nats://learner:4222 --token-file site-north.token --data cpu.csv --out north"
	programExample = "\n  actor --nats nats://learner:4222 --token-file actor.token --gymnasium Pendulum-v1"
)

// Actor is the program actor.
func Actor(tasks []task.Task, args []string) error {
	var flags struct {
		NATS            string `name:"nats" required:"" placeholder:"URL" help:"The NATS server that the learner uses."`
		Run             string `placeholder:"NAME" help:"Serve only the learner whose run folder has this name. Default: the first that answers."`
		connectionFlags `embed:""`
		kong.Plugins
	}
	var hosts []task.Host
	for _, t := range tasks {
		if t.Host != nil {
			hosts = append(hosts, t.Host())
			flags.Plugins = append(flags.Plugins, hosts[len(hosts)-1])
		}
	}
	var own programFlags
	description := actorDescription
	if hosts != nil {
		description += siteExample
	}
	if more := own.plugins(tasks); more != nil {
		flags.Plugins = append(flags.Plugins, more...)
		description += programExample
	}
	if _, err := parse(newParser("actor", description, &flags), args, nil); err != nil {
		return err
	}
	if err := own.Program.Check(); err != nil && own.Program.Named() {
		return err
	}
	access, err := flags.access(flags.NATS)
	if err != nil {
		return err
	}
	streams := task.Streams{Out: os.Stdout, Log: progress.NewLog(os.Stderr, hclog.Info)}
	watch := new(actor.Watch)
	stopHTTP, err := ServeHTTP(flags.HTTP, readyOnceConnected(watch.Connected), actorMetrics(watch), streams.Log)
	if err != nil {
		return err
	}
	defer stopHTTP()
	var sites []task.Site
	for _, host := range hosts {
		opened, err := host.Open(streams, access.Site)
		if err != nil {
			return err
		}
		sites = append(sites, opened...)
	}
	config := actor.Config{Access: access, Run: flags.Run, Log: streams.Log, Watch: watch}
	if len(sites) > 0 {
		return hostSites(sites, config)
	}
	return act(tasks, config, own.Program, os.Stderr)
}

// hostSites runs an actor for each site.
func hostSites(sites []task.Site, config actor.Config) error {
	ctx, stop := interruptible()
	defer stop(nil)
	defer runtime.KeepAlive(make([]byte, actorBallast))
	errs := make([]error, len(sites))
	var running sync.WaitGroup
	for i, site := range sites {
		own := config
		own.Site = site.Name()
		own.Build = site.Build
		running.Go(func() { errs[i] = actor.Run(ctx, own) })
	}
	running.Wait()
	for i, site := range sites {
		if folder, table := site.Results(); table != nil {
			reportSite(ctx, site, folder, table, config.Log)
		}
		if err := site.Close(); ctx.Err() == nil { // a site that was told to stop owes no results
			errs[i] = cmp.Or(errs[i], err)
		}
	}
	return errors.Join(errs...)
}

// Ballast is memory that is never touched, and so takes none. Without it, a process that
// keeps as little as these do would run the collector every few tickets.
const (
	actorBallast   = 4 << 20
	learnerBallast = 16 << 20
)

// act does tickets. The program is the only one that any job can have it start, and
// what that writes to standard error goes to stderr.
func act(tasks []task.Task, config actor.Config, program external.Program, stderr io.Writer) error {
	ctx, stop := interruptible()
	defer stop(nil)
	defer runtime.KeepAlive(make([]byte, actorBallast))
	config.Build = func(kind string, spec []byte) (actor.Worker, error) {
		if kind == protocol.Calls {
			return actor.NewCaller(functions(tasks)), nil
		}
		for _, t := range tasks {
			if build := t.Workers[kind]; build != nil {
				worker, err := build(spec)
				if dormant, ok := worker.(task.Dormant); ok && err == nil {
					err = dormant.Launch(program, stderr)
				}
				return worker, err
			}
		}
		return nil, errors.New("this actor was built without it")
	}
	return actor.Run(ctx, config)
}

func functions(tasks []task.Task) (all []calls.Service) {
	for _, t := range tasks {
		all = append(all, t.Functions...)
	}
	return all
}
