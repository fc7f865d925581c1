package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kafka-adapter/header"
	"kafka-adapter/internal/client/buffer"
)

// Aborted is a transaction that a fetch reply lists as aborted.
type Aborted struct {
	ProducerID  int64
	FirstOffset int64
}

// Reader yields the messages in one partition's fetched bytes. It leaves out
// markers, aborted transactions and whatever lies before the fetch offset.
type Reader struct {
	// Offset and Epoch are the position after what has been returned or passed over.
	Offset int64
	Epoch  int32

	data     []byte // the batches not yet opened
	upcoming []Aborted
	aborting map[int64]bool // producers whose current transaction is aborted
	err      error

	batch        view
	endOffset    int64 // of batch
	batchEpoch   int32
	records      []byte
	left         int32
	baseOffset   int64
	baseTime     int64
	appendTime   bool
	decompressed *buffer.Buffer
	ahead        []*decompression // of the batches at the start of data
	fields       []header.Field
}

// NewReader reads data, which was fetched from offset. It sorts aborted.
func NewReader(data []byte, offset int64, epoch int32, aborted []Aborted) Reader {
	slices.SortFunc(aborted, func(a, b Aborted) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return Reader{Offset: offset, Epoch: epoch, data: data, upcoming: aborted}
}

// Next decodes the next message into m, all but its topic and partition.
// The message is valid until the next call.
func (r *Reader) Next(m *header.Message) bool {
	for r.left > 0 || r.nextBatch(true) {
		size := decodeRecord(r.records, m, &r.fields)
		if size == 0 {
			return r.fail(errMalformed)
		}
		r.records = r.records[size:]
		r.left--
		m.Offset += r.baseOffset
		if m.Offset < r.Offset {
			continue
		}
		if m.Offset >= r.endOffset {
			return r.fail(errMalformed)
		}
		if r.appendTime {
			m.Timestamp = 0
		}
		m.Timestamp += r.baseTime
		r.Offset, r.Epoch = m.Offset+1, r.batchEpoch
		return true
	}
	return false
}

// Err returns why Next stopped early, if it did.
func (r *Reader) Err() error { return r.err }

// PassGaps moves the position over the markers, aborted transactions and empty
// batches that follow it. The last message stays valid.
func (r *Reader) PassGaps() {
	if r.left == 0 {
		r.nextBatch(false)
	}
}

// nextBatch closes the current batch and goes to the next that has messages
// for us. It opens that one only if asked to, and reports whether it did.
func (r *Reader) nextBatch(open bool) bool {
	for r.err == nil {
		if len(r.records) > 0 {
			return r.fail(errMalformed)
		}
		// Compaction may have removed a batch's last records, or all of them.
		if r.batch != nil && r.batch.nextOffset() > r.Offset {
			r.Offset, r.Epoch = r.batch.nextOffset(), r.batch.leaderEpoch()
		}
		if r.batch, r.err = first(r.data); r.batch == nil {
			return false
		}
		control, aborted := r.classify()
		wanted := !control && !aborted && r.batch.count() != 0
		if wanted && !open {
			r.batch = nil
			return false
		}
		r.data = r.data[len(r.batch):]
		var err error
		switch {
		case r.batch.checksum() != be.Uint32(r.batch[atCRC:]):
			err = errors.New("its CRC does not match")
		case r.batch.count() < 0:
			err = errMalformed
		case wanted:
			if err = r.openRecords(); err == nil {
				return true
			}
		case control && aborted && r.batch.count() > 0:
			err = r.readMarker(r.batch[HeaderSize:])
		}
		if err != nil {
			return r.fail(err)
		}
	}
	return false
}

// classify reports whether the current batch is a marker, and whether it belongs to an aborted transaction.
func (r *Reader) classify() (control, aborted bool) {
	v := r.batch
	for len(r.upcoming) > 0 && r.upcoming[0].FirstOffset < v.nextOffset() {
		if r.aborting == nil {
			r.aborting = map[int64]bool{}
		}
		r.aborting[r.upcoming[0].ProducerID] = true
		r.upcoming = r.upcoming[1:]
	}
	return v.attributes()&controlBit != 0, v.attributes()&transactionalBit != 0 && r.aborting[v.producerID()]
}

func (r *Reader) openRecords() error {
	v, attributes := r.batch, r.batch.attributes()
	records, err := r.decompress()
	if err != nil {
		return err
	}
	r.records, r.left, r.baseOffset = records, v.count(), v.baseOffset()
	r.endOffset, r.batchEpoch = v.nextOffset(), v.leaderEpoch()
	r.baseTime = int64(be.Uint64(v[atFirstTimestamp:]))
	r.appendTime = attributes&logAppendTimeBit != 0
	if r.appendTime {
		r.baseTime = int64(be.Uint64(v[atMaxTimestamp:]))
	}
	return nil
}

// readMarker ends an aborted transaction. A marker is never compressed, and
// its key is a version and a type, 0 for abort.
func (r *Reader) readMarker(records []byte) error {
	var marker header.Message
	if decodeRecord(records, &marker, new([]header.Field)) == 0 || len(marker.Key) < 4 {
		return errMalformed
	}
	if be.Uint16(marker.Key[2:]) == 0 {
		delete(r.aborting, r.batch.producerID())
	}
	return nil
}

func (r *Reader) fail(cause error) bool {
	r.left = 0
	r.err = fmt.Errorf("the batch at offset %d cannot be read: %w", r.batch.baseOffset(), cause)
	return false
}
