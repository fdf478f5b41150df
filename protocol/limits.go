package protocol

// The limits on sizes. A task checks its settings and inputs against them before a run starts.
const (
	// MaxMessageBytes bounds an encoded Report or Order.
	MaxMessageBytes = 256 << 20
	// MaxPayloadBytes bounds a Job's Spec, a version of the Params, an Input and a
	// Result, each of which may have a message to itself.
	MaxPayloadBytes = MaxMessageBytes - 1<<20
	// MaxRoundBytes bounds what one process holds for a round, such as all its Results.
	MaxRoundBytes = 4 << 30
)
