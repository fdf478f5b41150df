package usersim

import (
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// A policy over Described rows scores each with the same weights, so it can play any number of
// them. Only a simulator's shape or a mask tells that number. An observation's length cannot,
// because it may end with hints, and a network of another size may have another number of those.

func rowWidth(d vecenv.Description) int { return d.Seen() / d.Actions }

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

// needsResizing reports whether a mask is for other rows than those of training, or is one that training lacked.
func (p *Policy) needsResizing(allowed []bool) bool {
	return p.takesAnyRows() && len(allowed) > 0 && len(allowed) != p.MaskLength()
}

// forRows returns the masked policy for so many rows, if an observation of so many numbers can hold them.
func (p *Policy) forRows(rows, numbers int) (*Policy, error) {
	width := rowWidth(p.Description)
	d := p.Description
	d.Actions = rows
	d.Observations = rows*width + p.Hints
	d.Masked = true
	if numbers != d.Seen() && numbers != d.Observations {
		return nil, strictjson.Errorf("allowed", "has %d values, so the observation must have %d numbers, a row of %d for each, not %d", rows, d.Seen(), width, numbers)
	}
	known, found := p.sizes.Load(rows)
	if found {
		return known.(*Policy), nil
	}
	sized, err := p.resized(d)
	if err != nil {
		return nil, strictjson.Errorf("observation", "has %d rows, but %v", rows, err)
	}
	p.sizes.Store(rows, sized)
	return sized, nil
}

// checkUncountedRows returns an error unless an observation of so many numbers, which came
// without a mask to count its rows, can be taken for the rows of training.
func (p *Policy) checkUncountedRows(numbers int) error {
	width := rowWidth(p.Description)
	switch {
	case numbers != p.Seen() && numbers != p.Observations:
		return strictjson.Errorf("observation", "must have %d numbers, not %d. For other than %d rows of %d, give allowed too, with a value for each row", p.Seen(), numbers, p.Actions, width)
	case numbers == p.Observations && p.Hints%width == 0 && p.refusesToGuess:
		return strictjson.Errorf("allowed", "must be given, with a value for each row, since the last of these %d numbers could be rows or hints", numbers)
	}
	return nil
}
