// Package format1 works out again the hash by which a checkpoint of format 1 names its job,
// so that an unfinished run of the first release is not resumed on other settings or inputs.
//
// The hash is of the job's spec in msgpack. The types in specs.go are those specs, frozen:
// the name, order and kind of each field are part of the format. The package must not use
// today's types for them, since one new field would make every such run seem changed.
package format1

import (
	"bytes"
	"crypto/sha256"
	"reflect"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Recaller is a Trainer whose task was in the first release.
type Recaller interface {
	// Format1Job returns the job that the first release would have begun the run with. It is
	// called after Prepare. It returns nil if it cannot be sure of that job, since to
	// refuse a run that has not changed is worse than to overlook a change.
	Format1Job(run *Run) *Job
}

// A Run is a stored one, as its config gives it.
type Run struct {
	Dir      string
	Settings map[string]any // each flag's value by its name, before Prepare has worked any out

	unsure bool // a setting is no longer a flag, or is now of another kind
}

// A Job is what a checkpoint of format 1 was written for.
type Job struct {
	Stage  string // the subfolder that has the checkpoint, or empty
	Inputs string // the inputs that count for it, in a user's words, or empty

	hashes [][]byte // any of which it may have
}

// Has reports whether a checkpoint's hash is the job's.
func (j *Job) Has(hash []byte) bool {
	return slices.ContainsFunc(j.hashes, func(own []byte) bool { return bytes.Equal(own, hash) })
}

// job returns a job of some kind that has one of some specs, or nil if a setting could not be read.
func (r *Run) job(kind string, job Job, specs ...any) *Job {
	if r.unsure {
		return nil
	}
	for _, spec := range specs {
		hash := sha256.Sum256(codec.Marshal(kind, codec.Marshal(spec)))
		job.hashes = append(job.hashes, hash[:])
	}
	return &job
}

// setting returns the value of a flag.
func setting[T any](r *Run, flag string) T {
	var value T
	r.set(reflect.ValueOf(&value).Elem(), flag)
	return value
}

// settings returns a struct in which each field with a flag tag, however deep, has that flag's value.
func settings[T any](r *Run, prefix string) T {
	var value T
	r.fill(reflect.ValueOf(&value).Elem(), prefix)
	return value
}

func (r *Run) fill(value reflect.Value, prefix string) {
	for i := range value.NumField() {
		field := value.Field(i)
		flag := value.Type().Field(i).Tag.Get("flag")
		if flag != "" {
			r.set(field, prefix+flag)
		} else if field.Kind() == reflect.Struct {
			r.fill(field, prefix)
		}
	}
}

func (r *Run) set(field reflect.Value, flag string) {
	value := reflect.ValueOf(r.Settings[flag])
	if value.Kind() != field.Kind() || !value.CanConvert(field.Type()) {
		r.unsure = true
		return
	}
	field.Set(value.Convert(field.Type()))
}
