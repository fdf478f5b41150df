package upf

func (*trainer) Help() string {
	return `Examples:

  learner upf --workers 16
  learner upf --trace requests.csv --trace-kind count --boot 10s --out my-run
  learner upf --preset paper`
}

func (*scale) Help() string {
	return `Examples:

  echo '{"serving": 40, "booting": 0, "sessions": 290, "arrivals": 300, "blocked": 2}' | policy scale my-run
  policy scale my-run --method erlang-b < readings.jsonl`
}

func (*distil) Help() string {
	return `Examples:

  policy distil my-run
  policy distil my-run --model logistic --out my-classifier`
}
