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
          files: ["!$test", "!**/internal/test/kafkatest/**", "!**/internal/test/chaos/**", "!**/bench/**"]
          deny:
            - {pkg: github.com/twmb/franz-go/pkg/kgo, desc: the product has its own client}
            - {pkg: github.com/twmb/franz-go/pkg/kadm, desc: the product has its own client}
            - {pkg: kafka-adapter/internal/test/kafkatest, desc: the rigs are for tests and benchmarks}
            - {pkg: kafka-adapter/internal/test/testkit, desc: it is for tests}

        # The layers, lowest first. Each may import itself and those before it.
        # The verbs' own packages (internal/cli/console and the like) and cmd come last.
        base:
          files: ["!$test", "${base-path}/internal/fault/**", "${base-path}/internal/config/textfile/**",
            "${base-path}/internal/config/suggest/**", "${base-path}/internal/config/yamlfile/**",
            "${base-path}/internal/growth/**", "${base-path}/internal/pasted/**",
            "${base-path}/internal/config/secretenv/**", "${base-path}/internal/devbroker/**"]
          list-mode: lax
          deny: &upward [{pkg: kafka-adapter/, desc: imports point to lower layers only}]
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv]
        header:
          files: ["!$test", "${base-path}/header/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header]
        security:
          files: ["!$test", "${base-path}/security/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security]
        commands:
          files: ["!$test", "${base-path}/commands/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security, kafka-adapter/commands]
        client:
          files: ["!$test", "${base-path}/internal/client/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security, kafka-adapter/commands, kafka-adapter/internal/client]
        conventions:
          files: ["!$test", "${base-path}/internal/work/catchup/**", "${base-path}/internal/work/errtopic/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security, kafka-adapter/commands, kafka-adapter/internal/client,
            kafka-adapter/internal/work/catchup, kafka-adapter/internal/work/errtopic]
        work:
          files: ["!$test", "${base-path}/internal/work/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security, kafka-adapter/commands, kafka-adapter/internal/client,
            kafka-adapter/internal/work/catchup, kafka-adapter/internal/work/errtopic, kafka-adapter/internal/work]
        adapter:
          files: ["!$test", "${base-path}/adapter/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security, kafka-adapter/commands, kafka-adapter/internal/client,
            kafka-adapter/internal/work/catchup, kafka-adapter/internal/work/errtopic, kafka-adapter/internal/work,
            kafka-adapter/adapter]
        maps:
          files: ["!$test", "${base-path}/internal/mapping/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security, kafka-adapter/commands, kafka-adapter/internal/client,
            kafka-adapter/internal/work/catchup, kafka-adapter/internal/work/errtopic, kafka-adapter/internal/work,
            kafka-adapter/adapter, kafka-adapter/internal/mapping]
        launcher:
          files: ["!$test", "${base-path}/launcher/**", "${base-path}/internal/controlapi/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security, kafka-adapter/commands, kafka-adapter/internal/client,
            kafka-adapter/internal/work/catchup, kafka-adapter/internal/work/errtopic, kafka-adapter/internal/work,
            kafka-adapter/adapter, kafka-adapter/internal/mapping, kafka-adapter/launcher,
            kafka-adapter/internal/controlapi]
        launchfile:
          files: ["!$test", "${base-path}/internal/launchfile/**"]
          list-mode: lax
          deny: *upward
          allow: [kafka-adapter/internal/fault, kafka-adapter/internal/config/textfile, kafka-adapter/internal/config/suggest,
            kafka-adapter/internal/growth, kafka-adapter/internal/pasted,
            kafka-adapter/internal/config/yamlfile, kafka-adapter/internal/config/secretenv, kafka-adapter/header,
            kafka-adapter/security, kafka-adapter/commands, kafka-adapter/internal/client,
            kafka-adapter/internal/work/catchup, kafka-adapter/internal/work/errtopic, kafka-adapter/internal/work,
            kafka-adapter/adapter, kafka-adapter/internal/mapping, kafka-adapter/launcher,
            kafka-adapter/internal/controlapi,
            kafka-adapter/internal/launchfile]
