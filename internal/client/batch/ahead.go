package batch

import "kafka-adapter/internal/client/buffer"

const (
	// inflateAhead is how many batches are decompressed while the current one is read.
	inflateAhead = 2
	// worthAGoroutine is the compressed size from which that pays.
	worthAGoroutine = 16 << 10
)

// inflation is the decompression of one batch.
type inflation struct {
	batch   view
	records *buffer.Buffer
	err     error
	done    chan struct{} // nil unless another goroutine does it
}

func (i *inflation) run() {
	compressed := i.batch[HeaderSize:]
	i.records = buffer.Get(min(4*len(compressed), 2<<20))
	i.records.Bytes, i.err = i.batch.codec().decompress(i.records.Bytes, compressed)
}

// inflate returns the current batch's records, which are valid until the next call.
func (r *Reader) inflate() ([]byte, error) {
	if r.batch.codec() == None {
		return r.batch[HeaderSize:], nil
	}
	if r.inflated != nil {
		r.inflated.Release()
	}
	for len(r.ahead) > 0 && &r.ahead[0].batch[0] != &r.batch[0] {
		r.takeAhead().records.Release() // that batch was passed over
	}
	current := inflation{batch: r.batch}
	if len(r.ahead) > 0 {
		current = r.takeAhead()
		r.startAhead()
	} else {
		r.startAhead()
		current.run()
	}
	r.inflated = current.records
	return current.records.Bytes, current.err
}

func (r *Reader) takeAhead() inflation {
	oldest := r.ahead[0]
	r.ahead = r.ahead[1:]
	<-oldest.done
	return *oldest
}

// startAhead has other cores decompress the large batches that come next.
func (r *Reader) startAhead() {
	rest := r.data
	for _, started := range r.ahead {
		rest = rest[len(started.batch):]
	}
	for len(r.ahead) < inflateAhead {
		v, _ := first(rest) // an error comes up again in its turn
		if len(v) < worthAGoroutine || v.codec() == None {
			return
		}
		next := &inflation{batch: v, done: make(chan struct{})}
		r.ahead, rest = append(r.ahead, next), rest[len(v):]
		go func() {
			defer close(next.done)
			next.run()
		}()
	}
}

// Release frees the memory of decompressed records. The fetched bytes are not used after it.
func (r *Reader) Release() {
	for len(r.ahead) > 0 {
		r.takeAhead().records.Release()
	}
	if r.inflated != nil {
		r.inflated.Release()
	}
	*r = Reader{Offset: r.Offset, Epoch: r.Epoch, err: r.err}
}
