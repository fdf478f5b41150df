format: 1
task: forecast
data: [inputs/data/north.csv]
