package forecast

func (*trainer) Help() string {
	return `Examples:

  learner forecast --slices 8
  learner forecast --data vm-*.csv --columns cpu,memory --out my-forecast
  learner forecast --clients 3 --workers 0 --listen 127.0.0.1:4222 --out my-federation`
}

func (*predict) Help() string {
	return `Examples:

  policy forecast my-forecast --data vm-3.csv --steps 6
  policy forecast my-forecast --data vm-3.csv --backtest`
}
