package migration

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/encoding/textfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

const (
	failuresFile = "scenario/failures.jsonl"
	maxFailures  = 100_000
)

// disruptions are the flags that make parts fail and moves slow. By default nothing does.
type disruptions struct {
	NodeMTBF   time.Duration `name:"node-mtbf" placeholder:"DURATION" help:"Mean time that a node works between failures, such as 1440h. Default: none fails."`
	LinkMTBF   time.Duration `name:"link-mtbf" placeholder:"DURATION" help:"The same for a link."`
	RepairTime time.Duration `default:"1h" help:"Mean time that such a failure lasts."`
	MoveMB     float64       `name:"move-mb" placeholder:"MB" help:"Megabytes that a move copies for each unit of the VNF's memory. Default: moves are instant."`
	MoveMbps   float64       `default:"5" help:"Mbit/s at which each VNF is copied, over the path between its hosts."`
	WakeTime   time.Duration `placeholder:"DURATION" help:"Time that a sleeping node needs before a VNF can be copied to it."`
}

func (d *disruptions) check() error {
	const century = 100 * 365 * 24 * time.Hour
	return validate.First(
		validate.Between("--node-mtbf", d.NodeMTBF, 0, century),
		validate.Between("--link-mtbf", d.LinkMTBF, 0, century),
		validate.Above("--repair-time", d.RepairTime, 0, century),
		validate.Between("--move-mb", d.MoveMB, 0, maxValue),
		validate.Between("--move-mbps", d.MoveMbps, 1e-3, maxValue),
		validate.Between("--wake-time", d.WakeTime, 0, 24*time.Hour),
	)
}

// notes names the flags that were changed from their defaults, and do nothing without another.
func (d *disruptions) notes() (notes []string) {
	if d.RepairTime != time.Hour && d.NodeMTBF+d.LinkMTBF == 0 {
		notes = append(notes, "--repair-time does nothing without --node-mtbf or --link-mtbf: a failure in a file lasts until its own end")
	}
	if d.MoveMbps != 5 && d.MoveMB == 0 {
		notes = append(notes, "--move-mbps does nothing without --move-mb, since a move then has nothing to copy")
	}
	return notes
}

// disruptions returns the flags under which moves take as long as they did in training.
func (s *saved) disruptions() disruptions {
	return disruptions{MoveMB: s.Timing.MoveMB, MoveMbps: s.Timing.MoveMbps, WakeTime: time.Duration(s.Timing.WakeS * float64(time.Second))}
}

// disrupt gives the model its timing, and the failures of the file and of the rates.
func (s *scenario) disrupt() error {
	d := s.Disruptions
	m := s.model
	step := s.grid.Step.Seconds()
	if d.MoveMB > 0 || d.WakeTime > 0 {
		m.Timing = migration.Timing{SlotS: step, MoveMB: d.MoveMB, MoveMbps: d.MoveMbps, WakeS: d.WakeTime.Seconds()}
	}
	rates := migration.Rates{Node: d.NodeMTBF.Seconds() / step, Link: d.LinkMTBF.Seconds() / step, Repair: d.RepairTime.Seconds() / step}
	expected := func(parts int, working float64) float64 {
		if working == 0 {
			return 0
		}
		return float64(parts*s.traffic.Slots()) / (working + max(rates.Repair, 1))
	}
	if count := expected(len(m.Nodes), rates.Node) + expected(len(m.Links), rates.Link); count > maxFailures/2 {
		return fmt.Errorf("--node-mtbf and --link-mtbf give about %.0f failures, past the limit of %d: raise them", count, maxFailures/2)
	}
	m.Failures = m.DrawFailures(rates, s.traffic.Slots(), s.seed)
	if s.Failures.Path == "" {
		return nil
	}
	return s.readFailures()
}

// A failureLine is a failure as a file has it. Its times are slots from 0, or dates.
type failureLine struct {
	strictjson.Labelled

	Node  network.Name   `json:"node,omitzero"`
	Link  []network.Name `json:"link,omitzero"`
	Nth   int            `json:"nth,omitzero" range:"1,1e9"` // of several links between the same nodes; otherwise all of them
	From  network.Name   `json:"from"`
	Until network.Name   `json:"until,omitzero"`
}

func (s *scenario) readFailures() error {
	m := s.model
	nodes := s.network.Index()
	var lines strictjson.Handwritten
	var unseen, later int
	err := textfile.NewValues(s.Failures.Name(), s.Failures.Text).Each(func(text []byte) error {
		var line failureLine
		if err := lines.Decode(text, &line); err != nil {
			return err
		}
		parts, err := s.failedParts(&line, nodes)
		if err != nil {
			return err
		}
		from, until, err := s.failedSlots(&line)
		if err != nil {
			return err
		}
		from = max(from, 0)
		if until <= from {
			unseen++
			return nil
		}
		if from >= s.traffic.Slots() {
			later++
		}
		for _, index := range parts {
			m.Failures = append(m.Failures, migration.Failure{Link: line.Link != nil, Index: index, From: from, Until: until})
		}
		if len(m.Failures) > maxFailures {
			return fmt.Errorf("there are more than the limit of %d failures", maxFailures)
		}
		return nil
	})
	name := s.Failures.Name()
	s.notes = append(s.notes, lines.Notes(name)...)
	if unseen > 0 && !s.continued { // a running network's file keeps its old failures
		s.notes = append(s.notes, fmt.Sprintf("%s: failures that cover no slot, as they are over before the traffic starts or lie in a gap: %d", name, unseen))
	}
	if later > 0 {
		s.notes = append(s.notes, fmt.Sprintf("%s: failures that start after the traffic's last slot, and that no plan knows of yet: %d", name, later))
	}
	return err
}

// failedParts returns the index of a line's node, or those of its links.
func (s *scenario) failedParts(line *failureLine, nodes map[string]int) ([]int, error) {
	if (line.Node.Text == "") == (line.Link == nil) {
		return nil, errors.New(`a failure needs either "node" or "link"`)
	}
	if line.Link == nil && line.Nth > 0 {
		return nil, errors.New(`"nth" picks one of several links, and this failure is a node's`)
	}
	if line.Link == nil {
		n, err := network.Find(nodes, line.Node.Text)
		return []int{n}, err
	}
	if len(line.Link) != 2 {
		return nil, fmt.Errorf(`"link" must name the nodes at its two ends, and names %d`, len(line.Link))
	}
	ends, err := network.FindAll(nodes, "link", line.Link)
	if err != nil {
		return nil, err
	}
	links := s.linksBetween(ends[0], ends[1])
	if len(links) < max(line.Nth, 1) {
		return nil, fmt.Errorf("%d links in service join %.80q and %.80q", len(links), line.Link[0].Text, line.Link[1].Text)
	}
	if line.Nth > 0 {
		return links[line.Nth-1 : line.Nth], nil
	}
	return links, nil
}

func (s *scenario) linksBetween(a, b int) (links []int) {
	for i, link := range s.model.Links {
		if link.A == a && link.B == b || link.A == b && link.B == a {
			links = append(links, i)
		}
	}
	return links
}

// failedSlots returns the first slot that a line's failure touches, and the one after its last. A failure without an end lasts.
func (s *scenario) failedSlots(line *failureLine) (from, until int, err error) {
	from, _, err = s.slotsAround(line.From.Text)
	if err != nil {
		return 0, 0, fmt.Errorf(`"from": %w`, err)
	}
	if line.Until.Text == "" {
		return from, maxFigures + 1, nil
	}
	_, until, err = s.slotsAround(line.Until.Text)
	if err != nil {
		return 0, 0, fmt.Errorf(`"until": %w`, err)
	}
	if until < from {
		return 0, 0, fmt.Errorf(`"until" is slot %d, which is before "from", slot %d`, until, from)
	}
	if line.Until.Text == line.From.Text {
		return from, from + 1, nil
	}
	return from, until, nil
}

// slotsAround reads a time, or a slot's number, as series.Table.Around does. Either may lie past the traffic's end, and a time before its start.
func (s *scenario) slotsAround(text string) (during, after int, _ error) {
	slot, err := strconv.Atoi(text)
	if err == nil && slot >= 0 && slot <= maxFigures+1 {
		return slot, slot, nil
	}
	during, after, err = s.grid.Around(text)
	return min(during, maxFigures), min(after, maxFigures+1), err
}

// keepFailures writes the scenario's, if it has any, as a file that --failures takes.
func (s *scenario) keepFailures(run *task.Run) error {
	if len(s.model.Failures) == 0 {
		return nil
	}
	return run.Keep(failuresFile, s.writeFailures)
}

func (s *scenario) writeFailures(w io.Writer) error {
	type line struct {
		Node  string   `json:"node,omitempty"`
		Link  []string `json:"link,omitempty"`
		Nth   int      `json:"nth,omitempty"`
		From  int      `json:"from"`
		Until int      `json:"until"`
	}
	m := s.model
	lines := json.NewEncoder(w)
	for _, f := range m.Failures {
		l := line{From: f.From, Until: f.Until}
		if f.Link {
			link := m.Links[f.Index]
			l.Link = nodeIDs(m, []int{link.A, link.B})
			if twins := s.linksBetween(link.A, link.B); len(twins) > 1 {
				l.Nth = 1 + slices.Index(twins, f.Index)
			}
		} else {
			l.Node = m.Nodes[f.Index].ID
		}
		if err := lines.Encode(l); err != nil {
			return err
		}
	}
	return nil
}
