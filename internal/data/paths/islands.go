package paths

import "iter"

// Islands returns a number for each node, which two nodes share just if a path over
// some pairs of nodes joins them. The number is that of a node on the island.
func Islands(nodes int, pairs iter.Seq2[int, int]) []int {
	parent := make([]int, nodes)
	for i := range parent {
		parent[i] = i
	}
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	for a, b := range pairs {
		parent[root(a)] = root(b)
	}
	for i := range parent {
		parent[i] = root(i)
	}
	return parent
}
