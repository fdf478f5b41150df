package config

// This file has all that lets a run stored by an earlier release mean what it meant.
//
// A new setting whose default does what runs did before needs nothing here. For any other
// new setting, and for a default or a preset that changes, add a line to [formerly]. For a
// file that used to be accepted and is now refused or read another way, ask
// [File.StoredBefore] where it is read. The first such change after a release raises [format].

// format is the version of the files that Record writes.
const format = 2

// A formerDefault is what a setting was in runs that did not choose it, before some format.
type formerDefault struct {
	before int    // the first format with today's default
	key    string // the flag's name
	value  string
	task   string // or "" for every task that has the flag
	with   string // a key that the config must have, such as the file that the setting is about, or ""
}

// formerly is in the order of the formats.
var formerly = []formerDefault{
	{before: 2, key: "worth", value: "false", task: "placement"},
	{before: 2, key: "optimiser", value: "adam", task: "placement"},
	{before: 2, key: "learning-rate", value: "0.004", task: "placement"},
	{before: 2, key: "rounds", value: "2000", task: "placement"},
	{before: 2, key: "shards", value: "8", task: "placement"},
	{before: 2, key: "gaps", value: "lost", with: "trace"},
	{before: 2, key: "gaps", value: "lost", with: "data"},
	{before: 2, key: "secure-aggregation", value: "false", task: "forecast", with: "clients"},
	{before: 2, key: "near", value: "0", task: "forecast"},
	{before: 2, key: "hidden", value: "32", task: "forecast"},
	{before: 2, key: "reads", value: "0", task: "forecast"},
	{before: 2, key: "tuning-gain", value: "0", task: "forecast"},
	{before: 2, key: "forecast-near", value: "0", task: "migration"},
	{before: 2, key: "max-delay", value: "30ms", task: "migration"},
	{before: 2, key: "max-delay", value: "20ms", task: "routing"},
	{before: 2, key: "agent", value: "dppo", task: "migration"},
	{before: 2, key: "hold-back", value: "0", task: "migration"},
	{before: 2, key: "margin", value: "0.002", task: "routing"},
	{before: 2, key: "mixes", value: "0", task: "routing"},
	{before: 2, key: "agent", value: "ppo", task: "upf"},
	{before: 2, key: "start", value: "scratch", task: "upf"},
	{before: 2, key: "dppo", value: "false", task: "upf"},
	{before: 2, key: "hidden", value: "64,64", task: "upf"},
	{before: 2, key: "epochs", value: "2", task: "upf"},
	{before: 2, key: "minibatch", value: "1024", task: "upf"},
	{before: 2, key: "learning-rate", value: "0.003", task: "upf"},
	{before: 2, key: "lag", value: "1", with: "gae-lambda"},
	{before: 2, key: "anneal", value: "true", with: "gae-lambda"},
	{before: 2, key: "joint-actions", value: "true", task: "outside"},
}

// FormerDefault returns the default that a setting had in the config's format, if that
// is not today's. A file that names no format is of today's.
func (c *Config) FormerDefault(key string) (value string, found bool) {
	for _, d := range formerly {
		predates := c.Format != 0 && c.Format < d.before
		ofTask := d.task == "" || d.task == c.Task
		accompanied := d.with == "" || c.find(d.with) != nil
		if d.key == key && predates && ofTask && accompanied {
			return d.value, true
		}
	}
	return "", false
}

// StoredBefore reports whether the file belongs to a run whose config has a format
// below the given one. Such a file must be read as it was when the run began.
func (f File) StoredBefore(format int) bool { return f.Format != 0 && f.Format < format }
