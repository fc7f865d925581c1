package service

// Destination implements card.Destined.
func (w *writer) Destination() (kind, name string) { return "service", w.out.service.name }
