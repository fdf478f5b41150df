package page

import (
	"slices"
	"time"

	"github.com/troupe/troupe/internal/eval/report"
)

// Live is how a run without a report stands.
type Live struct {
	Time        time.Time
	State       State
	Done, Total int    // of the stage that it is in
	Resume      string // the command, if it has stopped
	Actors      []Actor
	Facts       []Setting
}

// A State is what the learner says of itself. The page's script alone can know that it is live.
type State string

// The states.
const (
	Working State = "working"
	Waiting State = "waiting" // for actors
	Stalled State = "stalled" // nothing has been done for much longer than is usual
	Stopped State = "stopped" // the learner is about to exit
)

// An Actor is one that is present, or a site.
type Actor struct {
	Name      string
	Results   int
	PerSecond float64
}

// LivePage is Page with the actors, and a script that keeps it up to date.
func (r *Run) LivePage(live *Live) ([]byte, error) {
	p := r.page()
	p.Live = live
	p.Facts = append(p.Facts, live.Facts...)
	if live.State != Stopped {
		p.Sections = slices.Insert(p.Sections, len(p.Sections)-1, actorSection(live.Actors)) // before the settings
	}
	return p.render()
}

func actorSection(actors []Actor) section {
	if len(actors) == 0 {
		return section{Title: "Actors", Lead: "None is at work."}
	}
	table := &report.Table{Heading: "actor", Columns: []report.Column{{Title: "results"}, {Title: "a second", Decimals: 1}}}
	for _, a := range actors {
		figures := []report.Estimate{report.Exactly(float64(a.Results)), report.Exactly(a.PerSecond)}
		table.Rows = append(table.Rows, report.Row{Method: a.Name, Figures: figures})
	}
	return section{Title: "Actors", Tables: []tableView{viewTable(table)}, Notes: []string{"Results are those used in this job. Rates are over the last 5 to 10 seconds."}}
}
