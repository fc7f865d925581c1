package file

// Destination implements card.Destined.
func (f *File) Destination() (kind, name string) { return "file", f.name }

func (r appendRoute) Destination() (kind, name string) { return "file", r.name }
