package batch

import "kafka-adapter/internal/client/buffer"

const (
	// decompressAhead is how many batches are decompressed while the current one is read.
	decompressAhead = 2
	// worthAGoroutine is the compressed size from which that pays.
	worthAGoroutine = 16 << 10
)

// decompression is the work on one compressed batch, done or under way.
type decompression struct {
	batch   view
	records *buffer.Buffer
	err     error
	done    chan struct{} // nil unless another goroutine does it
}

func (i *decompression) run() {
	compressed := i.batch[HeaderSize:]
	i.records = buffer.Get(min(4*len(compressed), 2<<20))
	i.records.Bytes, i.err = i.batch.codec().decompress(i.records.Bytes, compressed)
}

// decompress returns the current batch's records, which are valid until the next call.
func (r *Reader) decompress() ([]byte, error) {
	if r.batch.codec() == None {
		return r.batch[HeaderSize:], nil
	}
	if r.decompressed != nil {
		r.decompressed.Release()
	}
	for len(r.ahead) > 0 && &r.ahead[0].batch[0] != &r.batch[0] {
		r.takeAhead().records.Release() // that batch was passed over
	}
	current := decompression{batch: r.batch}
	if len(r.ahead) > 0 {
		current = r.takeAhead()
		r.startAhead()
	} else {
		r.startAhead()
		current.run()
	}
	r.decompressed = current.records
	return current.records.Bytes, current.err
}

func (r *Reader) takeAhead() decompression {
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
	for len(r.ahead) < decompressAhead {
		v, _ := first(rest) // an error comes up again in its turn
		if len(v) < worthAGoroutine || v.codec() == None {
			return
		}
		next := &decompression{batch: v, done: make(chan struct{})}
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
	if r.decompressed != nil {
		r.decompressed.Release()
	}
	*r = Reader{Offset: r.Offset, Epoch: r.Epoch, err: r.err}
}
