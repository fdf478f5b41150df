package migration

import (
	"context"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/numeric/evolution"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/learner"
)

// pricedEvolution is an evolution strategy whose price of violations follows their limit.
type pricedEvolution struct {
	*learner.Evolution
	lesson *migration.Lesson
}

// Update implements learner.Method.
func (e pricedEvolution) Update(round int, trials []*evolution.Trial) ([]learner.Metric, error) {
	metrics, err := e.Evolution.Update(round, trials)
	price := e.lesson.Reprice(e.Weights(), round, trials)
	return append(metrics, learner.Metric{Name: "violation_price", Value: price}), err
}

// teach runs a lesson as a job, and returns its dials.
func teach(ctx context.Context, run *task.Run, stage string, lesson *migration.Lesson) ([]float64, error) {
	method := pricedEvolution{Evolution: learner.NewEvolution(lesson.Evolution, migration.LessonFigures), lesson: lesson}
	job := task.Job{Kind: lessonKind, Spec: &lessonSpec{Lesson: lesson}, Plan: method.Plan(), Stage: stage, Show: migration.LessonFigures}
	err := task.Train(ctx, run, job, method)
	run.Steps += method.Steps()
	return method.Weights(), err
}
