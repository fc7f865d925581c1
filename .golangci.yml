version: "2"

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
          files: ["!$test", "${base-path}/internal/{fault,logpos,wait,safefile,devbroker}/**"]
          deny: [{pkg: kafka-adapter/internal/config}]
        header:
          files: ["!$test", "${base-path}/internal/{fault,logpos,wait,safefile,devbroker,config}/**"]
          deny: [{pkg: kafka-adapter/header}]
        security:
          files: ["!$test", "${base-path}/{header,internal/{fault,logpos,wait,safefile,devbroker,config}}/**"]
          deny: [{pkg: kafka-adapter/security}]
        commands:
          files: ["!$test", "${base-path}/{header,security,internal/{fault,logpos,wait,safefile,devbroker,config}}/**"]
          deny: [{pkg: kafka-adapter/commands}]
        client:
          files: ["!$test", "${base-path}/{header,security,commands,internal/{fault,logpos,wait,safefile,devbroker,config}}/**"]
          deny: [{pkg: kafka-adapter/internal/client}]
        # header shares the leaves of internal/format. The rest imports header, so Go itself refuses that.
        format:
          files: ["!$test", "${base-path}/{security,commands,internal/{fault,logpos,wait,safefile,devbroker,config,client}}/**"]
          deny: [{pkg: kafka-adapter/internal/format}]
        schema:
          files: ["!$test", "${base-path}/{header,security,commands,internal/{fault,logpos,wait,safefile,devbroker,config,client,format}}/**"]
          deny: [{pkg: kafka-adapter/internal/schema}]
        work:
          files: ["!$test", "${base-path}/{header,security,commands,internal/{fault,logpos,wait,safefile,devbroker,config,client,format,schema}}/**"]
          deny: [{pkg: kafka-adapter/internal/work}]
        sqldb:
          files: ["!$test", "${base-path}/{header,security,commands,internal/{fault,logpos,wait,safefile,devbroker,config,client,format,schema,work}}/**"]
          deny: [{pkg: kafka-adapter/internal/sqldb}]
        kafka-parts:
          files: ["!$test", "${base-path}/{header,security,commands}/**", "${base-path}/internal/{fault,logpos,wait,safefile,devbroker,config,client,format,schema,work,sqldb}/**"]
          deny: [{pkg: kafka-adapter/internal/card}]
        adapter:
          files: ["!$test", "${base-path}/{header,security,commands}/**", "${base-path}/internal/{fault,logpos,wait,safefile,devbroker,config,client,format,schema,work,sqldb,engine}/**", "${base-path}/internal/card/kafka/*/**"]
          deny: [{pkg: kafka-adapter/adapter}]
        engine:
          files: ["!$test", "${base-path}/{header,security,commands,adapter}/**", "${base-path}/internal/{fault,logpos,wait,safefile,devbroker,config,client,format,schema,work,sqldb}/**", "${base-path}/internal/card/kafka/*/**"]
          deny: [{pkg: kafka-adapter/internal/engine}]
        rules:
          files: ["!$test", "${base-path}/{header,security,commands,adapter}/**", "${base-path}/internal/{fault,logpos,wait,safefile,devbroker,config,client,format,schema,work,engine}/**", "${base-path}/internal/card/kafka/*/**"]
          deny: [{pkg: kafka-adapter/internal/mapping}]
        # A database reads dates as rules do, and that package imports nothing else of theirs.
        sqldb-dates-only:
          files: ["!$test", "${base-path}/internal/sqldb/**"]
          list-mode: lax
          allow: [kafka-adapter/internal/mapping/rules/dates]
          deny: [{pkg: kafka-adapter/internal/mapping}, {pkg: kafka-adapter/internal/client}]
        card:
          files: ["!$test", "${base-path}/internal/engine/**", "${base-path}/internal/mapping/{overrides,program,rules}/**"]
          deny: [{pkg: kafka-adapter/internal/card}]
        mapping:
          files: ["!$test", "${base-path}/internal/card/**", "!${base-path}/internal/card/cardtest/**"]
          list-mode: lax
          allow: [kafka-adapter/internal/mapping/overrides, kafka-adapter/internal/mapping/rules]
          deny: [{pkg: kafka-adapter/internal/mapping}]
        launcher:
          files: ["!$test", "${base-path}/{header,security,commands,adapter}/**", "${base-path}/internal/{fault,logpos,wait,safefile,devbroker,config,client,format,schema,work,sqldb,engine,card,mapping}/**"]
          deny: [{pkg: kafka-adapter/launcher}, {pkg: kafka-adapter/internal/controlapi}]
        # The slash leaves out internal/client.
        cli:
          files: ["!$test", "${base-path}/{header,security,commands,adapter,launcher}/**", "${base-path}/internal/{fault,logpos,wait,safefile,devbroker,config,client,format,schema,work,sqldb,engine,card,mapping,controlapi}/**"]
          deny: [{pkg: kafka-adapter/internal/cli/}]

        the-commit-knows-no-kafka:
          files: ["!$test", "${base-path}/internal/{work,engine}/**"]
          deny:
            - {pkg: kafka-adapter/internal/client, desc: Kafka is one work.Output among others}
            - {pkg: github.com/segmentio/kafka-go, desc: Kafka is one work.Output among others}
            - {pkg: github.com/twmb/franz-go, desc: Kafka is one work.Output among others}

        no-single-kind:
          files:
            - "!$test"
            - "${base-path}/{launcher,internal/{engine,mapping,cli/run}}/**"
            - "!${base-path}/launcher/{errortopic,setaside}.go" # the public API for a Kafka error topic
          list-mode: lax
          allow: [kafka-adapter/internal/card/kinds, kafka-adapter/internal/card/gz, kafka-adapter/internal/card/rehearsal] # these are no kinds
          deny:
            - {pkg: kafka-adapter/internal/card/, desc: use the interfaces of card and the table in card/kinds}
            - {pkg: kafka-adapter/internal/client, desc: only a kind of card talks to Kafka}
