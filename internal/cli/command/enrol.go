package command

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// enrolment is the command "learner enrol".
type enrolment struct {
	Run    string   `arg:"" help:"A run folder, or the --out of a run to come."`
	Sites  []string `arg:"" optional:"" help:"The sites' names. Without any, only the keys of the server, the learner and its actors are made."`
	Revoke bool     `help:"Withdraw their credentials. The embedded server turns them out within a second."`
}

// do prints the path of each new credential, and never a secret.
func (e *enrolment) do(out io.Writer) error {
	keys := broker.Keys(filepath.Join(e.Run, runfolder.Keys))
	if _, err := os.Stat(string(keys)); err != nil && e.Revoke {
		return fmt.Errorf("%s has enrolled no site", e.Run)
	} else if err != nil && !runfolder.Exists(e.Run) && runfolder.Vacant(e.Run) != nil {
		return fmt.Errorf("%s is neither a run folder nor empty", e.Run)
	}
	if e.Revoke && len(e.Sites) == 0 {
		return errors.New("--revoke needs a site's name")
	} else if e.Revoke {
		return keys.Revoke(e.Sites...)
	}

	var files []string
	for _, site := range e.Sites {
		if err := broker.CheckSite(site); err != nil {
			return err
		}
		files = append(files, broker.SiteToken(site))
	}
	if len(files) == 0 {
		files = []string{broker.ServerConfig, broker.LearnerToken, broker.ActorToken}
	}
	if err := os.MkdirAll(e.Run, 0o777); err != nil {
		return err
	}
	if err := keys.Enrol(e.Sites...); err != nil {
		return err
	}
	for _, file := range files {
		fmt.Fprintln(out, keys.Path(file))
	}
	return nil
}
