//go:build !unix

package apache

import "errors"

// Pause needs SIGSTOP, which this system lacks.
func (n *Node) Pause() error { return errors.ErrUnsupported }

// Resume needs SIGCONT, which this system lacks.
func (n *Node) Resume() error { return errors.ErrUnsupported }
