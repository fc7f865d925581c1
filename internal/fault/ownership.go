package fault

// These errors mean the same to every input and output.
var (
	// ErrInDoubt means that a transaction may have committed. Its units must be
	// rolled back, not committed again; the stored offsets tell what happened.
	ErrInDoubt = Sentinel(InDoubt, "it is unknown whether the transaction committed")
	// ErrFenced means that another producer has taken over the transactional id.
	ErrFenced = Sentinel(NeedsPerson, "another producer has taken over the transactional id")
	// ErrRebalanced means that the partitions now belong to another member.
	ErrRebalanced = Sentinel(InDoubt, "the group has rebalanced")
)
