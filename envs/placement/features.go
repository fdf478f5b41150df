package placement

// Nothing that a model sees depends on the size of the network, and every figure is in
// the request's own units, so one model serves any network in any state. Stored weights
// rely on the order of each list of features, which ends with its length.

// Choices is how many hosts are on offer at each step.
const Choices = 12

// What a model sees of a VNF.
const (
	vnfCPU = iota // above the chain's mean
	vnfDelay
	vnfRateIn
	vnfRateOut
	vnfCPUToCome   // with its own
	vnfDelayToCome // likewise
	vnfPosition    // as a share of the chain
	vnfIsLast
	VNFFeatures
)

// What a model sees of the node that a draft has reached, after the features of its next VNF.
const (
	stateToEgress = VNFFeatures + iota // the delay
	stateCPULeft
	stateAheadDetour
	stateAheadSlowness
	StateFeatures
)

// What a model sees of a host on offer. Its run is the VNFs that it could take in a row,
// and "ahead" is the outlook from it for the rest. Some figures come at two scales.
const (
	hostDetourFine = iota
	hostDetourCoarse
	hostHop        // the delay to it
	hostOnwardFine // the delay from it to the egress
	hostOnwardCoarse
	hostSpeed     // above a nearby host's
	hostVNFSaving // the delay that this speed saves
	hostRunSaving
	hostIsCurrent
	hostTakesTheRest
	hostOverfills
	hostCPUAfterVNF
	hostCPUAfterRun
	hostRunCPU
	hostRestCPU // of the VNFs after its run
	hostAheadDetour
	hostAheadMeanDetour
	hostAheadFirstHop
	hostAheadSlowness
	hostAheadSpare
	hostHeadroomTo     // of the path to it
	hostHeadroomOnward // of the path to the egress
	HostFeatures
)

// What the learned baseline sees of a case. Those of "ahead" describe the outlook from the ingress.
const (
	caseLength      = iota
	caseDirectDelay // from the ingress to the egress
	caseFloor       // the delay without capacities
	caseAheadDetour
	caseAheadMeanDetour
	caseAheadSlowness
	caseAheadShortfall
	caseHeadroom // of the direct path
	SummaryFeatures
)
