// Package interchanges tests X12 and EDIFACT on seeded random documents. Maps write them and
// read them back, and under make test-kafka the Java library StAEDI judges both directions.
package interchanges
