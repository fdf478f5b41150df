package netfill

import (
	"fmt"
	"reflect"

	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/store/config"
)

// StrictFormat is the first format of a run whose inputs had to have every limit kept or refused.
const StrictFormat = 2

// Read parses a network for a task that uses some attributes, and refuses one that seems
// to give any of them in a way that cannot be used. The network of a run from before
// StrictFormat gets a note in place of the refusal, since the run must still open.
func Read(file config.File, attributes ...string) (*network.Network, error) {
	n, err := network.Parse(file.Name(), file.Text)
	if err != nil {
		return nil, err
	}
	err = n.Misnamed(attributes...)
	if err == nil {
		return n, nil
	}
	if !file.StoredBefore(StrictFormat) {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	n.Notes = append(n.Notes, "the release that made this run passed over what is now refused, and so does the run: "+err.Error())
	return n, nil
}

// ReadAsTrained is Read for training and its closing table. A run from before
// StrictFormat goes on with the very network that it began on, and a note says so.
func ReadAsTrained(file config.File, attributes ...string) (*network.Network, error) {
	today, err := Read(file, attributes...)
	if err != nil || !file.StoredBefore(StrictFormat) {
		return today, err
	}
	then, err := network.ParseLiterally(file.Name(), file.Text)
	if err != nil {
		return nil, err
	}
	same := reflect.DeepEqual(then.Nodes, today.Nodes) && reflect.DeepEqual(then.Links, today.Links)
	if !same || today.Misnamed(attributes...) != nil {
		then.Notes = append(then.Notes, "it has outages, or figures under other names, and is read as the release that made this run read it, "+
			"which passed over some of those: name the file with --network to have them all kept")
	}
	return then, nil
}
