package engine

const (
	// inputBudget sets the size of a busy watch's commits, each of which costs the broker six requests.
	inputBudget  = 24 << 20
	resultBudget = 16 << 20
)

// budget shares memory among partitions so that stuck ones cannot take it all.
// A partition may hold as much as is still free, which lets a lone busy one
// take half and leaves less to each that follows. Whatever the others hold, it
// may also have an even share. The sum thus stays under twice the size, plus
// whatever the last one admitted brought.
type budget struct {
	size  int64
	share int64
	used  int64
}

func (b *budget) shareAmong(partitions int) { b.share = max(b.size/int64(max(partitions, 1)), 1) }

// allows reports whether a partition that holds so many bytes may take more. The part of them that is being
// committed is not stuck, and so counts only towards the sum. Otherwise the workers would run dry during each commit.
func (b *budget) allows(held, committing int64) bool {
	return held-committing < b.size-b.used || (held < b.share && b.used < 2*b.size)
}
