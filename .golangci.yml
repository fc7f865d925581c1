version: "2"

run:
  timeout: 10m

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [kafka-adapter]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # kgo judges the product in tests, which proves nothing if the product uses it too.
        independent-judge:
          files: ["!$test", "!${base-path}/{internal/test,bench}/**"]
          deny:
            - {pkg: github.com/twmb/franz-go/pkg/kgo, desc: the product has its own client}
            - {pkg: github.com/twmb/franz-go/pkg/kadm, desc: the product has its own client}
            - {pkg: kafka-adapter/internal/test, desc: the rigs are for tests and benchmarks}

        # The layers of docs/contributing/architecture.md, lowest first. Each rule names the
        # folders below a layer, and keeps them from importing it.
        config:
          files: ["!$test", "${base-path}/internal/{fault,safefile,devbroker}/**"]
          deny: [{pkg: kafka-adapter/internal/config}]
        header:
          files: ["!$test", "${base-path}/internal/{fault,safefile,devbroker,config}/**"]
          deny: [{pkg: kafka-adapter/header}]
        security:
          files: ["!$test", "${base-path}/{header,internal/{fault,safefile,devbroker,config}}/**"]
          deny: [{pkg: kafka-adapter/security}]
        commands:
          files: ["!$test", "${base-path}/{header,security,internal/{fault,safefile,devbroker,config}}/**"]
          deny: [{pkg: kafka-adapter/commands}]
        client:
          files: ["!$test", "${base-path}/{header,security,commands,internal/{fault,safefile,devbroker,config}}/**"]
          deny: [{pkg: kafka-adapter/internal/client}]
        # header shares the leaves of internal/format. The rest imports header, so Go itself refuses that.
        format:
          files: ["!$test", "${base-path}/{security,commands,internal/{fault,safefile,devbroker,config,client}}/**"]
          deny: [{pkg: kafka-adapter/internal/format}]
        schema:
          files: ["!$test", "${base-path}/{header,security,commands,internal/{fault,safefile,devbroker,config,client,format}}/**"]
          deny: [{pkg: kafka-adapter/internal/schema}]
        work:
          files: ["!$test", "${base-path}/{header,security,commands,internal/{fault,safefile,devbroker,config,client,format,schema}}/**"]
          deny: [{pkg: kafka-adapter/internal/work}]
        adapter:
          files: ["!$test", "${base-path}/{header,security,commands,internal/{fault,safefile,devbroker,config,client,format,schema,work}}/**"]
          deny: [{pkg: kafka-adapter/adapter}]
        engine:
          files: ["!$test", "${base-path}/{header,security,commands,adapter,internal/{fault,safefile,devbroker,config,client,format,schema,work}}/**"]
          deny: [{pkg: kafka-adapter/internal/engine}]
        mapping:
          files: ["!$test", "${base-path}/{header,security,commands,adapter,internal/{fault,safefile,devbroker,config,client,format,schema,work,engine}}/**"]
          deny: [{pkg: kafka-adapter/internal/mapping}]
        launcher:
          files: ["!$test", "${base-path}/{header,security,commands,adapter,internal/{fault,safefile,devbroker,config,client,format,schema,work,engine,mapping}}/**"]
          deny: [{pkg: kafka-adapter/launcher}, {pkg: kafka-adapter/internal/controlapi}]
        cli:
          files: ["!$test", "${base-path}/{header,security,commands,adapter,launcher,internal/{fault,safefile,devbroker,config,client,format,schema,work,engine,mapping,controlapi}}/**"]
          deny: [{pkg: kafka-adapter/internal/cli/}] # the slash leaves out internal/client
