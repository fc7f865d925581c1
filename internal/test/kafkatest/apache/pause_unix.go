//go:build unix

package apache

import "syscall"

// Pause freezes the node, as a long garbage collection would. Its connections stay open.
func (n *Node) Pause() error { return n.process.Signal(syscall.SIGSTOP) }

// Resume ends a Pause.
func (n *Node) Resume() error { return n.process.Signal(syscall.SIGCONT) }
