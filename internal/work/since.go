package work

// EachSince visits the route and the topic of each whole record that was queued after mark.
func (u *Unit) EachSince(mark Mark, visit func(to Route, topic string)) error {
	return u.spool.eachFrom(mark.size, func(index int, more bool, _ []byte) error {
		if q := &u.queues[index]; !more {
			visit(q.route, q.topic)
		}
		return nil
	})
}
