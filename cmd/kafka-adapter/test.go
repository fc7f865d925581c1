package main

import (
	"context"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/cli/maptest"
)

type testVerb struct {
	resourceOptions
	JUnit  string   `name:"junit" placeholder:"FILE" help:"Write a JUnit XML report too."`
	Update bool     `help:"Write what the maps give into the tests that expect other outputs, or none."`
	Paths  []string `arg:"" optional:"" name:"path" help:"Test files, or folders to search for *.test.yaml. The default is the working folder."`
}

func (testVerb) Help() string {
	return `A test file names a map, and gives inputs with the outputs or the failure that they should lead to:

	map: invoice.map.yaml
	tests:
	  - name: a known customer
	    inputs: {order: [{value: {id: 1, customer: acme}}]}
	    outputs: {invoice: [{key: acme, value: {id: 1}}]}

Examples:

	kafka-adapter test
	kafka-adapter test --junit report.xml maps/
	kafka-adapter test --update invoice.test.yaml`
}

func (v *testVerb) Run(ctx context.Context, con *console.Console) error {
	resources, err := v.resources()
	if err != nil {
		return err
	}
	return maptest.Run(ctx, con, v.Paths, maptest.Options{Resources: resources, JUnit: v.JUnit, Update: v.Update})
}
