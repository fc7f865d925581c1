package work

// Holds reports whether the unit has a record for a route.
func (u *Unit) Holds(to Route) bool {
	for i := range u.queues {
		if q := &u.queues[i]; q.route == to && q.count > 0 {
			return true
		}
	}
	return false
}
