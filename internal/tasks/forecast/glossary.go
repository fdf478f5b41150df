package forecast

import (
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
)

var glossary = compare.Glossary{
	Subject:     "model",
	Trained:     "A forecaster of the next values of each series. The owners of the series, called clients, train it together without sharing their rows.",
	Today:       []string{yardstick},
	TodayIs:     "stands for what you run today, since it is what acting without a forecast assumes",
	Unlearned:   []string{yardstick, seasonal, weekly, pastWeeks},
	UnlearnedIs: "is the best of the rules that learn nothing",
	Methods: map[string]compare.Method{
		"fedbi-gru": {Label: compare.TrainedModel, Meaning: "A recurrent neural network, trained by all the clients together."},
		"paper":     {Label: compare.TrainedModel, Meaning: "The published recurrent network, trained by all the clients together."},
		served:      {Label: "the served forecast", Meaning: "What policy forecast gives: each series by the method that did best on its earlier rows."},
		shared:      {Label: "the shared model", Meaning: "The model before each client fine-tunes it on its own rows."},
		alone:       {Label: "training alone", Meaning: "The same model, trained on one client's rows only."},
		oneWay:      {Label: "the one-way model", Meaning: "The same model, reading the past only from oldest to newest."},
		pooled:      {Label: "training on pooled rows", Meaning: "The same model, trained with all the clients' rows in one place."},
		linear:      {Label: "linear regression", Meaning: "A weighted sum of recent values and of those a day before, fitted to each series."},
		seasonal:    {Label: "repeating the last cycle", Meaning: "The value a day before, or a week or a year before for longer rows."},
		weekly:      {Label: "repeating last week", Meaning: "The value a week before, or a year before for months and quarters."},
		pastWeeks:   {Label: "the median of past weeks", Meaning: "The median of the same time in the last 13 weeks."},
		yardstick:   {Label: "repeating the last value", Meaning: "The next value is taken to be the last one."},
	},
}

// methodColumn is one of a family that has a column for each method.
func methodColumn(method, meaning string, decimals int) report.Column {
	return report.Column{Key: method, Title: glossary.Row(method).Name(), Family: "each method", Meaning: meaning, Decimals: decimals}
}
