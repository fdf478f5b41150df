version: "3"

tasks:
  build:
    desc: Build learner, actor and policy into bin/
    env: {CGO_ENABLED: "0"}
    cmds:
      - go build -trimpath -buildvcs=auto -o bin/ ./cmd/...

  dist:
    desc: Write the last commit's release archives into dist/, for Linux, macOS and Windows on amd64 and arm64
    cmds:
      - go run ./internal/release {{.CLI_ARGS}}

  windows:
    desc: Train, kill and resume the Windows learner under Wine, and compare its weights with this machine's
    cmds:
      - bash .ci/windows

  dist:check:
    desc: Run "learner --workers 16" from an archive and from a clone, outside the checkout
    cmds:
      - bash .ci/dist {{.CLI_ARGS}}

  test:onnx:
    desc: Test exported models in onnxruntime, policy files in safetensors, and completion in real shells
    cmds:
      - bash .ci/onnx

  test:
    desc: Run every test
    cmds:
      - go test ./...

  chaos:
    desc: Break runs of real processes in every way, and require the same weights (network faults need root and nftables)
    cmds:
      - go test -count 1 -v ./bench/chaos -full

  scale:
    desc: Measure the rate with 1, 64 and 256 actors, a whole run with 1 and 16, and memory over ten minutes of churn
    cmds:
      - go test -run - -bench Rate -benchtime 1x ./bench/scale {{.CLI_ARGS}}
      - go test -run - -bench WholeRun -benchtime 1x ./bench/scale/whole
      - go test -run - -bench Churn -benchtime 1x -timeout 0 ./bench/scale {{.CLI_ARGS}}

  fuzz:
    desc: Fuzz the decoders of messages, checkpoints, policy files, series and networks
    cmds:
      - for: [./internal/encoding/codec, ./protocol, ./learner, ./internal/store/policyfile, ./internal/data/series, ./internal/data/network]
        cmd: go test -run - -fuzz . -fuzztime {{.TIME | default "30s"}} {{.ITEM}}

  lint:
    desc: Run go vet and golangci-lint, and look for arithmetic that a compiler may fuse
    cmds:
      - bash .ci/lint

  generate:
    desc: Write the kernels again from internal/numeric/kernel/gen
    cmds:
      - go generate ./...

  bench:
    desc: Run bench:peers and bench:interfaces, which take about a quarter of an hour
    cmds:
      - task: bench:peers
      - task: bench:interfaces

  bench:peers:
    desc: Time PPO in several shapes, and federated averaging, beside JAX (PYTHON must have jax and optax)
    deps: [build]
    cmds:
      - go run ./bench/race {{.CLI_ARGS}}

  bench:interfaces:
    desc: Time every task through its commands, HTTP and the library, at the usual size and at ten times that
    deps: [build]
    cmds:
      - go build -o bin/ ./examples/multipath
      - go run ./bench/interfaces {{.CLI_ARGS}}
      - go test -run - -bench Protocol ./internal/tasks/outside

  bench:placement:
    desc: Train on the two placement cases, and have the referee score every method
    deps: [build]
    cmds:
      - bash bench/placement.sh

  bench:embedding:
    desc: Train on the Waxman case, and have the referee score every method
    deps: [build]
    cmds:
      - bash bench/embedding.sh runs/bench/embedding {{.CLI_ARGS}}

  bench:upf:
    desc: Train upf at three boot times and three seeds, and have the referee play each policy
    deps: [build]
    cmds:
      - for:
          matrix: {BOOT: ["0.25", "5", "10"], SEED: [1, 2, 3]}
        cmd: >-
          bin/learner --workers 16 --boot {{.ITEM.BOOT}}s --seed {{.ITEM.SEED}}
          --out runs/bench/upf-{{.ITEM.BOOT}}-{{.ITEM.SEED}} --resume-if-exists &&
          go run bench/referee/upf.go -boot {{.ITEM.BOOT}} bin/policy scale runs/bench/upf-{{.ITEM.BOOT}}-{{.ITEM.SEED}} --method ppo

  bench:paper:
    desc: Regenerate the UPF paper's tables, beside its own figures
    deps: [build]
    cmds:
      - go run ./bench/paper {{.CLI_ARGS}}
