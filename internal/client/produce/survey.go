package produce

import (
	"slices"
	"time"

	"kafka-adapter/internal/client/batch"
)

const (
	// surveyTime bounds a survey, which must end well within the transaction's timeout.
	surveyTime = time.Second
	// trustedCount is how many messages a partition stores without a refusal before its countLimit ends.
	trustedCount = 1024
)

// Owner tells which piece of the caller's work a message belongs to, and whether the caller
// will give that work up if the message is refused. It is called from other goroutines.
type Owner func(tag int64) (work int64, dispensable bool)

// survey is a round's search for all the messages that the broker refuses.
type survey struct {
	owner    Owner     // nil if the round stops at its first refusal
	began    time.Time // at the first refusal
	refusals []*RefusedError
	failed   map[int64]bool // the work that they belong to
	tooLarge map[*topic]sizeRefusal
}

// sizeRefusal is the smallest batch of one message that a broker has called too large for a topic.
type sizeRefusal struct {
	size int
	err  error
}

// Survey has this round go on past refused messages, and Refusals list them.
// Whatever else belongs to the same work, and has not gone out yet, is not sent.
//
// Stopping at the first would cost another round, with all that is left, for each.
// Going on leaves holes, so a transaction with refusals must be aborted. Outside
// one nothing can be aborted, so the round goes on only past dispensable work.
func (p *Producer) Survey(owner Owner) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.survey.owner = owner
}

// Refusals returns the messages that a survey has passed over. If it had to
// stop, Flush has failed with one more.
func (p *Producer) Refusals() []*RefusedError {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.survey.refusals
}

// reject deals with the message that stands alone in b, first in its queue, and cannot be stored.
func (p *Producer) reject(b *producerBatch, cause error) {
	refusal := refused(b.tags[0], cause)
	b.part.noteRefused()
	if p.survey.began.IsZero() {
		p.survey.began, p.survey.failed = time.Now(), map[int64]bool{}
	}
	switch {
	case !p.mayPassOver(b):
		p.fail(refusal)
	case b.part.inFlight > 0:
		// Those behind it must be answered first. It then goes again, alone.
	default:
		work, _ := p.survey.owner(refusal.Tag)
		p.survey.failed[work] = true
		p.survey.refusals = append(p.survey.refusals, refusal)
		p.passOver(b)
	}
}

func (p *Producer) mayPassOver(b *producerBatch) bool {
	if p.survey.owner == nil || time.Since(p.survey.began) > surveyTime {
		return false
	}
	_, dispensable := p.survey.owner(b.tags[0])
	// A late copy of a batch could be stored under the numbers that others are about to take.
	return p.transactional() || dispensable && !b.part.inDoubt()
}

// passOver gives up the first batch of a partition that has none in flight.
func (p *Producer) passOver(b *producerBatch) {
	part := b.part
	if b.hasSequence {
		part.sequence = b.producer.Sequence // the next batch takes its numbers
	}
	p.settle(b, NotStored, -1)
	for _, behind := range part.queue {
		behind.hasSequence = false
	}
}

func (part *partition) noteRefused() {
	part.countLimit = min(part.sinceRefusal+1, trustedCount)
	part.sinceRefusal = 0
}

func (part *partition) noteStored(count int) {
	if part.countLimit == 0 {
		return
	}
	part.sinceRefusal += count
	part.countLimit = max(part.countLimit, part.sinceRefusal)
	if part.sinceRefusal >= trustedCount {
		part.countLimit = 0
	}
}

// noteTooLarge remembers a refusal that holds for every larger batch too, which it does without compression.
func (p *Producer) noteTooLarge(b *producerBatch, err error) {
	if p.config.Codec != batch.None {
		return
	}
	if p.survey.tooLarge == nil {
		p.survey.tooLarge = map[*topic]sizeRefusal{}
	}
	known, found := p.survey.tooLarge[b.part.topic]
	if !found || b.Size() < known.size {
		p.survey.tooLarge[b.part.topic] = sizeRefusal{size: b.Size(), err: err}
	}
}

// sift uses what earlier refusals have shown, to split and reject without a request to the broker.
// It ends when the partition's first batch is worth sending.
func (p *Producer) sift(part *partition) {
	if !p.wary(part) {
		return
	}
	for len(part.queue) > 0 && part.inFlight == 0 && !part.inDoubt() && p.failure == nil {
		b := part.queue[0]
		known, found := p.survey.tooLarge[part.topic]
		tooLarge := found && b.Size() >= known.size
		tooMany := part.countLimit > 0 && b.Count() > part.countLimit
		failed := slices.ContainsFunc(b.tags, p.survey.hasFailed)
		switch {
		case !tooLarge && !tooMany && !failed:
			return
		case b.Count() > 1:
			p.split(b)
		case failed:
			p.passOver(b)
		default:
			p.reject(b, tooLargeError(b, known.err))
		}
	}
}

// wary reports whether a partition's batches are sifted, and so go one at a time.
func (p *Producer) wary(part *partition) bool {
	return part.countLimit > 0 || len(p.survey.refusals) > 0
}

// hasFailed reports whether a message belongs to work that has had another one refused.
func (s *survey) hasFailed(tag int64) bool {
	if len(s.failed) == 0 {
		return false
	}
	work, _ := s.owner(tag)
	return s.failed[work]
}
