package ledger

// Destination implements card.Destined. For rolled files it gives the pattern, since only a commit chooses the file.
func (o *Writer) Destination() (kind, name string) { return "file", o.name }
