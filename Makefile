VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BINARY := bin/kafka-adapter$(shell go env GOEXE)

LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= bin/tools/$(LINT_VERSION)/golangci-lint

# The packages whose tests use a broker. The rest have nothing new to show on real Kafka.
KAFKA_PACKAGES ?= $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... \
	| awk '/\[.*internal\/kafkatest/ {print $$1}')

.PHONY: build demo test test-kafka lint chaos bench clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o $(BINARY) ./cmd/kafka-adapter

demo: build
	$(BINARY) demo

test:
	go test -count=1 $(TESTFLAGS) ./...

test-kafka:
	go run ./internal/kafkatest/withkafka go test -count=1 -timeout 15m $(TESTFLAGS) $(KAFKA_PACKAGES)

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run ./...

$(GOLANGCI_LINT):
	GOBIN='$(abspath $(@D))' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

chaos:
	go run ./internal/chaos $(CHAOS)

bench:
	go run ./bench $(BENCH)

clean:
	rm -rf bin dist
