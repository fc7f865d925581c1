package transfer

import (
	"errors"
	"os"
	"testing"

	"kafka-adapter/internal/test/testkit"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

func TestBytesThatAReaderLeftBehindAreNotSafe(t *testing.T) {
	for read, want := range map[int]error{2: unix.EPIPE, 3: nil} {
		r, w := pipe(t)
		out := newOutput(w, nil, true)
		_, writeErr := out.Write([]byte("abc"))
		_, readErr := r.Read(make([]byte, read))
		if err := errors.Join(writeErr, readErr, out.sync(), r.Close()); err != nil {
			t.Fatal(err)
		}
		if err := out.sync(); !errors.Is(err, want) {
			t.Errorf("%d of 3 bytes read: got %v, want %v", read, err, want)
		}
	}
}

func TestAPipeStaysSmallWhenItsContentIsCommitted(t *testing.T) {
	_, w := pipe(t)
	before, _ := unix.FcntlInt(w.Fd(), unix.F_GETPIPE_SZ, 0)
	newOutput(w, nil, true)
	if after, err := unix.FcntlInt(w.Fd(), unix.F_GETPIPE_SZ, 0); err != nil || after != before {
		t.Errorf("the pipe went from %d to %d bytes: %v", before, after, err)
	}
}
