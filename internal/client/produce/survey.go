package produce

import "time"

// surveyTime bounds a survey, which must end well within the transaction's timeout.
const surveyTime = time.Second

// survey is a transaction's search for all the messages that the broker refuses.
type survey struct {
	wanted   bool
	began    time.Time // at the first refusal
	refusals []*RefusedError
}

// Survey has this round go on past refused messages, and Refusals list them.
//
// Stopping at the first would cost an aborted copy of the whole transaction for
// each. Going on leaves holes, so a round with refusals must be aborted. Outside
// a transaction nothing can be aborted, and Survey has no effect.
func (p *Producer) Survey() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.survey.wanted = p.transactional()
}

// Refusals returns the messages that a survey has passed over. If its time ran
// out, Flush has failed with one more.
func (p *Producer) Refusals() []*RefusedError {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.survey.refusals
}

// reject deals with the message that stands alone in b, first in its queue, and cannot be stored.
func (p *Producer) reject(b *producerBatch, cause error) {
	part, refusal := b.part, refused(b.tags[0], cause)
	if p.survey.began.IsZero() {
		p.survey.began = time.Now()
	}
	switch {
	case !p.survey.wanted || time.Since(p.survey.began) > surveyTime:
		p.fail(refusal)
	case part.inFlight > 0:
		// Those behind it must be answered first. It then goes again, alone.
	default:
		p.survey.refusals = append(p.survey.refusals, refusal)
		part.sequence = b.producer.Sequence // the next batch takes its numbers
		p.settle(b, NotStored, -1)
		for _, behind := range part.queue {
			behind.hasSequence = false
		}
	}
}
