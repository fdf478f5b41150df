package runfolder

// The files that show a run. "policy report" does without either.
const (
	Report  = "report.html"
	Results = "results" // the table and the pictures, so that a page needs no second evaluation
)
