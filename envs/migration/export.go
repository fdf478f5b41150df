package migration

import "github.com/troupe/troupe/envs"

// PaperShape is Model.PaperShape for any network with so many hosting nodes.
func PaperShape(servers int) envs.Shape {
	return (&Model{servers: make([]int, servers)}).PaperShape()
}
