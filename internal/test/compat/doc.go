// Package compat holds the product to the golden files in testdata/ at the
// root of the repository, whose README says how to add to them.
package compat
