//go:build unix

package program_test

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping/program"
)

// serveRequests echoes, but does what some requests say. It keeps "later" ones until a request "now".
func serveRequests() {
	in := bufio.NewReader(os.Stdin)
	var kept []string
	for {
		var head struct{ Number, Size uint32 }
		if binary.Read(in, binary.BigEndian, &head) != nil {
			return
		}
		request := make([]byte, head.Size)
		_, _ = io.ReadFull(in, request)
		status := uint32(0)
		verb, argument, _ := strings.Cut(string(request), " ")
		switch verb {
		case "pid", "last":
			request = []byte(strconv.Itoa(os.Getpid()))
		case "status":
			code, _ := strconv.ParseUint(argument, 10, 32)
			status, request = uint32(code), []byte("no such customer")
		case "chatter":
			fmt.Println("debugging output")
		case "bad":
			status = 1
		case "crash":
			os.Exit(3)
		case "hang":
			time.Sleep(time.Hour)
		case "miscount":
			head.Number += 5000
		}
		frame, _ := binary.Append(nil, binary.BigEndian, [3]uint32{head.Number, status, uint32(len(request))})
		switch reply := string(frame) + string(request); verb {
		case "later":
			kept = append(kept, reply)
		case "now":
			slices.Reverse(kept)
			fmt.Print(reply + strings.Join(kept, ""))
			kept = nil
		case "twice":
			fmt.Print(reply + reply)
		case "overrun":
			fmt.Print(reply + "\n")
		case "last":
			fmt.Print(reply)
			return
		default:
			fmt.Print(reply)
		}
	}
}

func TestAPipelineGivesEachBurstItsOwnResult(t *testing.T) {
	large := strings.Repeat("x", 300_000)
	for name, test := range map[string]struct {
		requests []string
		done     int
		failure  string
	}{
		"more than the pipeline holds":    {[]string{"1", "2", "3", "4", "5", "6", "7", "", "9"}, 9, ""},
		"more than a pipe holds":          {[]string{large, "2", large, large}, 4, ""},
		"replies in another order":        {[]string{"1", "later 2", "later 3", "now 4", "5"}, 5, ""},
		"a failure":                       {[]string{"1", "bad 2", "3", "bad 4"}, 1, `status 1: "bad 2"`},
		"a failure that is answered late": {[]string{"later 1", "bad 2", "now 3"}, 1, `status 1: "bad 2"`},
		"a crash":                         {[]string{"1", "2", "crash", "4"}, 2, "exited with code 3 before it replied"},
		"a crash after a failure":         {[]string{"1", "bad 2", "crash"}, 1, `status 1: "bad 2"`},
		"silence":                         {[]string{"1", "hang", "3"}, 1, "was stopped after its timeout"},
		"a wrong number":                  {[]string{"1", "miscount", "3"}, 1, "is not the number of an open request"},
		"a length that is too small":      {[]string{"1", "overrun", "3"}, 1, "more than the 7 bytes"},
		"a reply too many":                {[]string{"twice 1", "2", "3", "twice 4", "5"}, 5, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			self, err := os.Executable()
			if err != nil {
				t.Fatal(err)
			}
			spec := program.Spec{Args: []string{self}, Env: []string{"TEST_WORKER=1"}, Pipeline: 4}
			if name == "silence" {
				spec.Timeout = 2 * time.Second
			}
			p := program.New(spec, io.Discard)
			defer p.Close()
			var bursts []program.Burst
			for _, request := range test.requests {
				bursts = append(bursts, &burst{inputs: []string{request}, outputs: map[int]string{}})
			}
			done, err := p.RunAll(t.Context(), bursts)
			if done != test.done || (err == nil) != (test.failure == "") || err != nil && (!fault.IsData(err) || !strings.Contains(err.Error(), test.failure)) {
				t.Fatalf("%d succeeded, and then: %v", done, err)
			}
			for i, b := range bursts {
				if output, given := b.(*burst).outputs[1]; given != (i < done) || given && output != test.requests[i] {
					t.Errorf("burst %d was given %.20q", i+1, output)
				}
			}
			if got, err := run(t.Context(), p, "next"); err != nil || got[1] != "next" {
				t.Errorf("the next burst got %v, %v", got, err)
			}
		})
	}
}

func TestAProgramThatExpectsNoNumberGivesNoResult(t *testing.T) {
	// It reads a length and so many bytes, and replies with status 0 and no output.
	const script = `while size=$(dd bs=1 count=4 2>/dev/null | od -An -tu1 -j3 2>/dev/null); [ -n "$size" ]; do
		[ $size -eq 0 ] || dd bs=1 count=$((size)) >/dev/null 2>&1
		printf '\0\0\0\0\0\0\0\0'
	done`
	spec := shell(script)
	spec.Pipeline = 1
	p := program.New(spec, io.Discard)
	defer p.Close()
	got, err := run(t.Context(), p, "order")
	if len(got) > 0 || !strings.Contains(fault.HintOf(err), "the request's number") {
		t.Errorf("got %v, %v", got, err)
	}
}
