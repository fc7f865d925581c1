package faultproxy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const maxFrame = 512 << 20

// readFrame returns a request or a reply, with its four bytes of size.
func readFrame(r io.Reader) ([]byte, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size > maxFrame {
		return nil, fmt.Errorf("a frame of %d bytes is not Kafka", size)
	}
	frame := make([]byte, 4+size)
	copy(frame, prefix[:])
	_, err := io.ReadFull(r, frame[4:])
	return frame, err
}

func parseRequest(frame []byte) (*exchange, error) {
	r := kbin.Reader{Src: frame[4:]}
	key, version, correlation := r.Int16(), r.Int16(), r.Uint32()
	r.NullableString() // the client id
	request := kmsg.RequestForKey(key)
	if request == nil {
		return nil, fmt.Errorf("unknown request key %d", key)
	}
	request.SetVersion(version)
	if request.IsFlexible() {
		kmsg.SkipTags(&r)
	}
	// A client may open with an ApiVersions newer than ours; the broker then names an older one.
	if err := request.ReadFrom(r.Src); err != nil && kmsg.Key(key) != kmsg.ApiVersions {
		return nil, err
	}
	return &exchange{request: request, correlation: correlation}, r.Complete()
}

func expectsReply(request kmsg.Request) bool {
	produce, ok := request.(*kmsg.ProduceRequest)
	return !ok || produce.Acks != 0
}

func hasTaggedHeader(reply kmsg.Response) bool {
	return reply.IsFlexible() && kmsg.Key(reply.Key()) != kmsg.ApiVersions
}

func encodeReply(correlation uint32, reply kmsg.Response) []byte {
	frame := binary.BigEndian.AppendUint32(make([]byte, 4), correlation)
	if hasTaggedHeader(reply) {
		frame = append(frame, 0)
	}
	frame = reply.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}

// withAddresses are the requests whose replies can name brokers.
var withAddresses = []kmsg.Key{kmsg.Metadata, kmsg.FindCoordinator, kmsg.Produce, kmsg.Fetch, kmsg.DescribeCluster}

// rewrite applies the rules' edits to a reply, and puts the proxy's addresses in it.
func (p *Proxy) rewrite(e *exchange, frame []byte) ([]byte, error) {
	edited := slices.ContainsFunc(e.faults, func(f *Fault) bool { return f.rule.Edit != nil })
	if !edited && !slices.Contains(withAddresses, kmsg.Key(e.request.Key())) {
		return frame, nil
	}
	reply := e.request.ResponseKind()
	r := kbin.Reader{Src: frame[4:]}
	r.Uint32() // the correlation id
	if hasTaggedHeader(reply) {
		kmsg.SkipTags(&r)
	}
	if err := errors.Join(r.Complete(), reply.ReadFrom(r.Src)); err != nil {
		return nil, err
	}
	for _, f := range e.faults {
		if f.rule.Edit != nil {
			f.rule.Edit(e.request, reply)
		}
	}
	addresses := addressesIn(reply)
	if !edited && len(addresses) == 0 {
		return frame, nil
	}
	for _, a := range addresses {
		if err := p.redirect(a); err != nil {
			return nil, err
		}
	}
	return encodeReply(e.correlation, reply), nil
}

// address points at a broker's host and port inside a reply.
type address struct {
	host *string
	port *int32
}

func (p *Proxy) redirect(a address) error {
	if *a.host == "" { // an error, or a field of another version
		return nil
	}
	standIn, err := p.standIn(net.JoinHostPort(*a.host, strconv.Itoa(int(*a.port))))
	if err != nil {
		return err
	}
	parsed, err := net.ResolveTCPAddr("tcp", standIn)
	if err != nil {
		return err
	}
	*a.host, *a.port = parsed.IP.String(), int32(parsed.Port)
	return nil
}

func addressesIn(reply kmsg.Response) (all []address) {
	switch r := reply.(type) {
	case *kmsg.MetadataResponse:
		for i := range r.Brokers {
			all = append(all, address{&r.Brokers[i].Host, &r.Brokers[i].Port})
		}
	case *kmsg.ProduceResponse:
		for i := range r.Brokers {
			all = append(all, address{&r.Brokers[i].Host, &r.Brokers[i].Port})
		}
	case *kmsg.FetchResponse:
		for i := range r.Brokers {
			all = append(all, address{&r.Brokers[i].Host, &r.Brokers[i].Port})
		}
	case *kmsg.DescribeClusterResponse:
		for i := range r.Brokers {
			all = append(all, address{&r.Brokers[i].Host, &r.Brokers[i].Port})
		}
	case *kmsg.FindCoordinatorResponse:
		all = append(all, address{&r.Host, &r.Port})
		for i := range r.Coordinators {
			all = append(all, address{&r.Coordinators[i].Host, &r.Coordinators[i].Port})
		}
	}
	return all
}
