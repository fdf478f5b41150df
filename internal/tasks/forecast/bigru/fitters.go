package bigru

import "sync"

// Fitters keeps clients' fitters between rounds, as far as a bound on memory
// allows. The zero value is ready, and is safe for concurrent use.
type Fitters struct {
	mu    sync.Mutex
	kept  map[int]*Fitter
	cells int // in those
}

// keptCells is that bound. The first fitter is kept whatever its size.
const keptCells = 400_000

// Get returns the fitter of client i, or nil if it is not kept.
func (k *Fitters) Get(i int) *Fitter {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.kept[i]
}

// Offer keeps the fitter of client i, if there is room.
func (k *Fitters) Offer(i int, f *Fitter) {
	k.mu.Lock()
	defer k.mu.Unlock()
	cells := f.clients[0].Rows() * len(f.clients[0].Columns)
	if k.cells > 0 && k.cells+cells > keptCells {
		return
	}
	if k.kept == nil {
		k.kept = map[int]*Fitter{}
	}
	k.kept[i] = f
	k.cells += cells
}
