package usersim

import (
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// A policy over Described rows scores each with the same weights, so it can play any number of
// them. This file finds that number, and the policy for it.

func rowWidth(d vecenv.Description) int { return d.Seen() / d.Actions }

func hintsFillRows(d vecenv.Description) bool { return d.Hints%rowWidth(d) == 0 }

// takesAnyRows reports whether the policy answers with a row's number, however many rows
// there are. An action in a form of the simulator's own has a fixed range.
func (p *Policy) takesAnyRows() bool { return p.Described && p.Form == nil }

// fittedTo returns the policy for a simulator that describes its actions by rows
// like the policy's own. For any other, it returns p.
func (p *Policy) fittedTo(d vecenv.Description) (*Policy, error) {
	if !p.Described || !d.Described || rowWidth(p.Description) != rowWidth(d) {
		return p, nil
	}
	d.Masked = p.Masked // so that the table still says if it was trained without the simulator's mask
	return p.resized(d)
}

func (p *Policy) resized(d vecenv.Description) (*Policy, error) {
	network, err := p.network.Resized(d.Shape)
	if err != nil {
		return nil, err
	}
	return newPolicy(d, p.copies, network), nil
}

// hasOtherRows reports whether the arguments of Act are for other rows than those of training.
func (p *Policy) hasOtherRows(observation []float32, allowed []bool) bool {
	if !p.takesAnyRows() {
		return false
	}
	if len(allowed) > 0 {
		return len(allowed) != p.Actions || !p.Masked
	}
	if len(observation) == p.Observations { // the training's rows and hints, unless it could as well be more rows
		return !p.Masked && p.refusesToGuess && hintsFillRows(p.Description)
	}
	return !p.Masked && len(observation) != p.Seen()
}

// actOnOtherRows is Act for arguments that hasOtherRows.
func (p *Policy) actOnOtherRows(observation []float32, allowed []bool) ([]float32, error) {
	rows, err := p.countRows(len(observation), len(allowed))
	if err != nil {
		return nil, err
	}
	d := p.Description
	d.Actions = rows
	d.Observations = rows*rowWidth(p.Description) + p.Hints
	d.Masked = len(allowed) > 0
	sized, found := p.sizes.Load(d.Shape)
	if !found {
		sized, err = p.resized(d)
		if err != nil {
			return nil, strictjson.Errorf("observation", "has %d rows, but %v", rows, err)
		}
		p.sizes.Store(d.Shape, sized)
	}
	return sized.(*Policy).Act(observation, allowed, nil)
}

// countRows returns the rows in an observation of so many numbers, which may end with
// the hints. A mask tells how many they are. Without one it refuses to guess.
func (p *Policy) countRows(numbers, maskLength int) (int, error) {
	width := rowWidth(p.Description)
	switch {
	case maskLength > 0 && numbers != maskLength*width && numbers != maskLength*width+p.Hints:
		return 0, strictjson.Errorf("allowed", "has %d values, so the observation must have %d numbers, a row of %d for each, not %d", maskLength, maskLength*width, width, numbers)
	case maskLength > 0:
		return maskLength, nil
	case numbers >= width && numbers%width == 0 && hintsFillRows(p.Description):
		return 0, strictjson.Errorf("allowed", "must be given, with a value for each row, since the last of these %d numbers could be rows or hints", numbers)
	case numbers >= width && numbers%width == 0:
		return numbers / width, nil
	case numbers > p.Hints && (numbers-p.Hints)%width == 0:
		return (numbers - p.Hints) / width, nil
	}
	return 0, strictjson.Errorf("observation", "must have a row of %d numbers for each action, not %d numbers", width, numbers)
}
