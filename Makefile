VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BINARY := bin/kafka-adapter$(shell go env GOEXE)

# The profile that guides the compiler for install, dist and bench. PGO=off builds sooner, and the result is a little slower.
export PGO ?= cmd/kafka-adapter/cpu.pgo

LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= bin/tools/$(LINT_VERSION)/golangci-lint

# The packages whose tests use a broker or a database. The rest have nothing new to show on real Kafka.
KAFKA_PACKAGES ?= $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... \
	| awk '/\[.*internal\/test\/(kafkatest|dbtest)/ {print $$1}')

# Confluent's Python client judges the schema tests, and is a peer in the benchmark.
# Name a Python that has it, and none is installed.
JUDGE := bin/tools/judge
JUDGE_NEEDS := internal/test/schemas/testdata/requirements.txt
export KAFKA_TEST_PYTHON ?= $(CURDIR)/$(JUDGE)/bin/python

# The program that the tests run. Linking it once spares a dozen packages a link of their own.
TEST_BINARY := bin/test/$(notdir $(BINARY))

# These take longest, so they start first. The links of the small packages then fill the time in which they wait.
SLOW_PACKAGES := ./launcher ./internal/cli/run ./examples ./internal/test/docs ./internal/test/acceptance ./internal/test/security \
	./adapter ./internal/card/cardtest ./internal/card/file/ledger ./internal/client/cluster ./internal/test/schemas \
	./launcher/control ./cmd/kafka-adapter ./examples/catch-up ./internal/mapping/program ./internal/test/limits ./internal/test/compat
PACKAGES_AT_ONCE ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)

FUZZ_FOLDERS ?= .
FUZZ_TIME ?= 3m

PREFIX ?= /usr/local
SHARE = $(DESTDIR)$(PREFIX)/share
BASH_COMPLETION = $(SHARE)/bash-completion/completions
ZSH_COMPLETION = $(SHARE)/zsh/site-functions
FISH_COMPLETION = $(SHARE)/fish/vendor_completions.d

.PHONY: build optimised profile install uninstall dist demo test-binary test test-kafka test-eventhubs judge test-install fuzz lint chaos bench clean

build:
	CGO_ENABLED=0 go build $(BUILDFLAGS) -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o $(BINARY) ./cmd/kafka-adapter

optimised: BUILDFLAGS += -pgo=$(PGO)
optimised: build

# Records the profile again, from the benchmark's main works.
profile: judge
	$(MAKE) build BUILDFLAGS=-tags=profile BINARY=bin/profile/kafka-adapter
	rm -f bin/profile/*.pprof
	PROFILES='$(CURDIR)/bin/profile' go run ./bench -binary bin/profile/kafka-adapter -runs 1 -peers none \
		-messages 3000000 -orders 400000 -only '^(GET|PUT) .*(1 partition$$|orders|json)|^Watch|^Document|^State: invoices|^Database'
	go tool pprof -proto bin/profile/*.pprof >cmd/kafka-adapter/cpu.pgo

install: optimised
	mkdir -p '$(DESTDIR)$(PREFIX)/bin' '$(BASH_COMPLETION)' '$(ZSH_COMPLETION)' '$(FISH_COMPLETION)'
	install -m 755 $(BINARY) '$(DESTDIR)$(PREFIX)/bin/'
	$(BINARY) completion bash >'$(BASH_COMPLETION)/kafka-adapter'
	$(BINARY) completion zsh >'$(ZSH_COMPLETION)/_kafka-adapter'
	$(BINARY) completion fish >'$(FISH_COMPLETION)/kafka-adapter.fish'

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/$(notdir $(BINARY))' '$(BASH_COMPLETION)/kafka-adapter' \
		'$(ZSH_COMPLETION)/_kafka-adapter' '$(FISH_COMPLETION)/kafka-adapter.fish'

dist:
	packaging/dist.sh '$(VERSION)' $(PLATFORMS)

demo: build
	$(BINARY) demo

test test-kafka test-eventhubs: export KAFKA_TEST_BINARY ?= $(CURDIR)/$(TEST_BINARY)
test test-kafka test-eventhubs: $(if $(KAFKA_TEST_BINARY),,test-binary)

test-binary:
	go build -buildvcs=false -ldflags '-s -w' -o $(TEST_BINARY) ./cmd/kafka-adapter

# Many packages wait much of the time, so one more runs than there are cores.
# The tests start thousands of processes, most of which then end before their first garbage collection.
test:
	GOGC=400 go test -count=1 -p $(PACKAGES_AT_ONCE) $(TESTFLAGS) $(SLOW_PACKAGES) ./...

on-kafka = $(if $(1),KAFKA_TEST_DATABASES=1 go run ./internal/test/kafkatest/withkafka go test -count=1 -timeout 15m $(TESTFLAGS) $(1))

# The chaos runs need the machine to themselves, so they come last.
test-kafka: judge
	$(call on-kafka,$(filter-out %/chaos,$(KAFKA_PACKAGES)))
	$(call on-kafka,$(filter %/chaos,$(KAFKA_PACKAGES)))

test-eventhubs:
	KAFKA_TEST_PROFILE=eventhubs go test -count=1 -timeout 15m $(TESTFLAGS) ./internal/test/acceptance ./launcher

judge: $(if $(findstring $(JUDGE)/,$(KAFKA_TEST_PYTHON)),$(JUDGE)/installed)

$(JUDGE)/installed: $(JUDGE_NEEDS)
	python3 -m venv '$(JUDGE)'
	'$(JUDGE)/bin/python' -m pip install --quiet --disable-pip-version-check --requirement $<
	touch '$@'

test-install:
	packaging/check.sh

# The fuzzer would otherwise spend most of its time shrinking inputs that are merely new.
# It sometimes reports its own deadline as a failure, so the inputs that it saved have the last word.
fuzz:
	grep -rE --include='*_test.go' '^func Fuzz' $(addprefix ./,$(FUZZ_FOLDERS)) | sed -E 's|/[^/]*:func ([A-Za-z]*).*| \1|' | \
		while read -r folder target; do \
			echo "== $$folder $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x $(TESTFLAGS) "$$folder" || \
				go test -count=1 -run "^$$target$$" "$$folder" || exit; \
		done

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run ./...

$(GOLANGCI_LINT):
	GOBIN='$(abspath $(@D))' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

chaos:
	go run ./internal/test/chaos $(CHAOS)

bench: judge
	go run ./bench $(BENCH)

clean:
	rm -rf bin dist
