// Package acceptance tests the product from outside: the kafka-adapter program
// and the public adapter package, against a broker, judged by other clients.
package acceptance
