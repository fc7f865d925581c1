// Package security holds black-box tests of the program against secured brokers.
package security
