package ledger

// LastingNote implements card.Lasting. Only the note of rolled files tells which committed rows are still hidden.
func (o *Writer) LastingNote() string {
	if !o.rolls() {
		return ""
	}
	return o.beside("note")
}
