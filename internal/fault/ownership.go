package fault

// These errors mean the same to every input and output.
var (
	// ErrInDoubt means that a transaction may have committed. Its units must be
	// rolled back, not committed again; the stored offsets tell what happened.
	ErrInDoubt = Sentinel(InDoubt, "it is unknown whether the transaction committed")
	// ErrFenced means that another producer has taken over the transactional id.
	ErrFenced = Sentinel(NeedsPerson, "another producer has taken over the transactional id")
	// ErrDeposed is the ErrFenced of a map's one owner, when another process has taken its place.
	ErrDeposed error = fencing("another process has become the owner")
	// ErrLapsed is the ErrFenced of a map's one owner, when it must take its transactional id again.
	ErrLapsed error = fencing("the owner's hold on it has lapsed")
	// ErrRebalanced means that the partitions now belong to another member.
	ErrRebalanced = Sentinel(InDoubt, "the group has rebalanced")
)

// fencing is ErrFenced in other words.
type fencing string

func (f fencing) Error() string { return string(f) }
func (fencing) Unwrap() error   { return ErrFenced }
