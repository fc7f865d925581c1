package run_test

import "testing"

func TestAFileCannotGiveOneIDTwoRecords(t *testing.T) {
	const text = `
inputs:  [{name: m, format: text}, {name: prices, file: prices.csv, format: csv, index: sku}]
outputs: [{file: out.txt, rule: 'prices[m.value].price'}]`
	b := offline(t)
	b.write("prices.csv", "sku,price\nA1,10\nB2,20\nA1,12\n")
	b.exits(8, b.run(text, "-IE1", "A1"), "prices.csv: line 4", `the sku "A1" too`)
	b.wantFile("out.txt", noFile)

	b.write("prices.csv", "sku,price\nA1,10\nB2,20\nA1,10\n")
	b.mustRun(text, "-IE1", "A1")
	b.wantFile("out.txt", "10")
}
