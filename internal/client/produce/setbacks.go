package produce

import "fmt"

// Setbacks adds, for each topic whose messages are waiting to be sent again, why the last attempt failed.
// Any goroutine may call it.
func (p *Producer) Setbacks(byTopic map[string]error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for part := range p.busyPartitions {
		if part.lastErr != nil {
			byTopic[part.id.Topic] = fmt.Errorf("no acknowledgement yet: %w", part.lastErr)
		}
	}
}
