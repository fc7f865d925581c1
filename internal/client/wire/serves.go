package wire

import "github.com/twmb/franz-go/pkg/kmsg"

// Serves reports whether the broker knows a request that older ones lack.
// One that spoken does not list is sent in version 0.
func (c *Conn) Serves(key kmsg.Key) bool {
	_, err := c.pickVersion(int16(key), spoken[key])
	return err == nil
}
