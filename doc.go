// Package troupe trains a policy for a simulator of your own, on any number of
// actors, to the same weights. Write the simulator against package envs, and hand
// it to [Main]; [Load] then puts the trained policy in any Go program.
//
//	func main() { troupe.Main(troupe.Task[Network, int]{Name: "multipath"}) }
//
// examples/multipath is a whole program, and docs/library.md the manual. Packages
// data/network and data/series read a simulator's topologies and traces. Troupe's
// own programs are in cmd, and docs/architecture.md is the map.
package troupe
