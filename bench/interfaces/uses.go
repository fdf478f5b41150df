package main

// A group is some uses that share a folder. A task's first trains its run, briefly,
// on a scenario that nothing was tuned on.
type group struct {
	name   string
	inputs []input
	uses   []use
}

type use struct {
	name   string
	job    job
	growth float64 // of the job, if not 10
}

const pairs = 100 // ten times the nodes is a hundred times the pairs

// In a command line, {N} is N for the usual job and 10 N for the large one.
var groups = []group{
	{name: "upf", inputs: []input{series("load.csv", 2016), readings}, uses: []use{
		{name: "train", job: train("learner upf --steps {1000000} --max-pods 150 --no-baselines")},
		{name: "eval", job: command("policy eval run --no-baselines --trace load.csv --trace-kind rate")},
		{name: "scale", job: filter("policy scale run < readings.jsonl")},
		{name: "distil", job: train("policy distil run --states {45000} --out distilled")},
		export, report, serve,
	}},
	{name: "forecast", inputs: []input{series("load.csv", 2016)}, uses: []use{
		{name: "train", job: train("learner forecast --slices {4} --sample {4} --score {4} --rounds 10 --no-retrain")},
		eval,
		{name: "forecast", job: filter("policy forecast run --data load.csv --steps 6")},
		{name: "backtest", job: filter("policy forecast run --data load.csv --backtest")},
		export, report, serve,
	}},
	{name: "migration", inputs: nil, uses: []use{
		{name: "train", job: train("learner migration --nodes {22} --slots 700 --trials 256 --forecast-rounds 5 --no-ablation")},
		eval,
		{name: "migrate", job: command("policy migrate run")},
		export, report, serve,
	}},
	{name: "placement", inputs: nil, uses: []use{
		{name: "train", job: train("learner placement --nodes {24} --rounds 100 --loads 0")},
		{name: "eval", job: command("policy eval run --loads 0.6")},
		{name: "place", job: command("policy place run")},
		{name: "place exactly", job: command("policy place run --method exact")},
		{name: "place online", job: command("policy place run --load 0.8")},
		report, serve,
	}},
	{name: "embedding", inputs: nil, uses: []use{
		{name: "train", job: train("learner embedding --nodes {50} --steps 2000 --streams 2 --length 200")},
		eval,
		{name: "embed", job: filter("policy embed run --requests run/scenario/requests.jsonl")},
		report, serve,
	}},
	{name: "routing", inputs: nil, uses: []use{
		{name: "train", job: train("learner routing --nodes {50} --trials 0"), growth: pairs},
		{name: "eval", job: eval.job, growth: pairs},
		{name: "route", job: filter("policy route run"), growth: pairs},
		{name: "tables", job: filter("policy route run --tables"), growth: pairs},
		report, serve,
	}},
	{name: "cartpole", inputs: nil, uses: []use{
		{name: "train", job: train("learner cartpole --steps {400000}")},
		eval,
		export, report, serve,
	}},
	{name: "library", inputs: nil, uses: []use{
		{name: "train", job: train("multipath learner --steps {400000}")},
		{name: "eval", job: command("multipath policy eval run --episodes {100}")},
		{name: "Load and Act", job: act},
	}},
	{name: "files", inputs: []input{series("long.csv", 100_000), graphML, gml, nodeLink}, uses: []use{
		{name: "CSV", job: filter("policy inspect long.csv")},
		{name: "GraphML", job: filter("policy inspect ring.graphml")},
		{name: "GML", job: command("policy inspect ring.gml")},
		{name: "JSON", job: filter("policy inspect ring.json")},
	}},
}

var (
	eval   = use{name: "eval", job: command("policy eval run")}
	export = use{name: "export", job: command("policy export run --out -")}
	report = use{name: "report", job: train("policy report run --out again.html")}
	serve  = use{name: "HTTP request", job: overHTTP}
)
