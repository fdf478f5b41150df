package actor

import (
	"errors"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/protocol"
)

// Decoded is a version of the parameters in a worker's own form. A round's tickets
// share one, so it is kept from each to the next. The zero value is ready.
type Decoded[P any] struct {
	value *P
	from  *protocol.Params
}

// Get returns params decoded. Unless they are the last call's, admit may refuse them.
func (d *Decoded[P]) Get(params *protocol.Params, admit func(*P) error) (*P, error) {
	if d.from == params {
		return d.value, nil
	}
	d.from = nil
	d.value = new(P)
	if err := codec.Unmarshal(params.Data, d.value); err != nil {
		return nil, err
	}
	if err := admit(d.value); err != nil {
		return nil, err
	}
	d.from = params
	return d.value, nil
}

// WeightsOfSize admits parameters that are so many weights and nothing else.
func WeightsOfSize(size int) func(*codec.Floats) error {
	return func(weights *codec.Floats) error {
		if len(*weights) != size || !codec.Finite(*weights) {
			return errors.New("the parameters do not fit the model")
		}
		return nil
	}
}
