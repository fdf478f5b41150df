package task

import "reflect"

// A DefaultChooser is a group of a Trainer's flags, some of whose defaults follow from the others.
type DefaultChooser interface {
	// ChooseDefaults is told which flags the command line, a config or a preset has given.
	ChooseDefaults(given func(flag string) bool)
}

// ChooseDefaults calls each exported field of a trainer that is a DefaultChooser, and then the trainer if it is one. It comes
// before the run's settings are recorded, so a stored run gives them all, and keeps them.
func ChooseDefaults(trainer Trainer, given func(flag string) bool) {
	for field, value := range reflect.ValueOf(trainer).Elem().Fields() {
		if !field.IsExported() {
			continue
		}
		if chooser, ok := reflect.TypeAssert[DefaultChooser](value.Addr()); ok {
			chooser.ChooseDefaults(given)
		}
	}
	if chooser, ok := trainer.(DefaultChooser); ok {
		chooser.ChooseDefaults(given)
	}
}
