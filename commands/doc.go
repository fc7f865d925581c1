// Package commands turns an adapter command string, such as
//
//	-SRV localhost:9092 -TP orders -GID billing -QTY S
//
// into typed settings. Start with [ParseConsumer] or [ParseProducer]. [Explain]
// tells where each setting came from, and [ParseTemplate] serves strings of
// which some values are computed for each message.
//
// No error, warning or explanation holds a password, or a value read through
// %env:NAME% or %file:PATH%.
package commands
