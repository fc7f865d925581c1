package wire

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/client/buffer"
)

const (
	replyLimit      = 100 << 20
	fetchReplyLimit = 320 << 20 // the largest batch that we decode, and a full fetch beside it
)

// Call is a request that awaits its reply.
type Call struct {
	id      int32
	request kmsg.Request
	sent    time.Time
}

// Send writes a request. Unless it fails, or is a produce request with acks 0,
// the caller must pass the Call to Receive, in the order of sending.
// Size is a guess at the request's length, without batches of InPlaceSize or more.
func (c *Conn) Send(ctx context.Context, request kmsg.Request, size int) (Call, error) {
	if err := c.renewSession(ctx); err != nil {
		return Call{}, err
	}
	version, err := c.pickVersion(request.Key(), ourVersions[kmsg.Key(request.Key())])
	if err != nil {
		return Call{}, err
	}
	request.SetVersion(version)
	c.lastID++
	call := Call{id: c.lastID, request: request, sent: time.Now()}

	out := buffer.Get(size)
	defer out.Release()
	var parts net.Buffers
	out.Bytes, parts = encode(out.Bytes, c.config.ClientID, request, call.id)
	if err := c.write(ctx, parts...); err != nil {
		return Call{}, err
	}
	if produce, ok := request.(*kmsg.ProduceRequest); !ok || produce.Acks != 0 {
		c.unanswered.Add(1)
	}
	return call, nil
}

// Receive reads the reply to call, allowing the broker wait on top of the
// request timeout. Byte slices in the response point into the buffer, which
// the caller may release once it is done with them.
func (c *Conn) Receive(ctx context.Context, call Call, wait time.Duration) (kmsg.Response, *buffer.Buffer, error) {
	defer c.unanswered.Done()
	key := kmsg.Key(call.request.Key())
	limit := replyLimit
	if key == kmsg.Fetch {
		limit = fetchReplyLimit
	}
	reply, err := c.read(ctx, call.id, wait, limit)
	if err != nil {
		return nil, nil, err
	}
	response := call.request.ResponseKind()
	if err := decode(reply.Bytes[replyPrefix:], response); err != nil {
		return nil, nil, c.fail(ctx, fmt.Errorf("unreadable %s reply: %w", key.Name(), err))
	}
	if throttled, ok := response.(kmsg.ThrottleResponse); ok {
		if millis, _ := throttled.Throttle(); millis > 0 {
			c.mute(key, time.Duration(millis)*time.Millisecond)
		}
	}
	c.traceReply(ctx, key.Name(), response.GetVersion(), len(reply.Bytes), call.sent)
	return response, reply, nil
}

// Do sends a kmsg request and returns its reply, which must be of type R.
func Do[R kmsg.Response](ctx context.Context, c *Conn, request kmsg.Request, wait time.Duration) (response R, err error) {
	call, err := c.Send(ctx, request, 0)
	if err != nil {
		return response, err
	}
	reply, _, err := c.Receive(ctx, call, wait)
	if err != nil {
		return response, err
	}
	return reply.(R), nil
}

// Ask sends a kafka-go request and returns its reply, which must be of type R.
func Ask[R protocol.Message](ctx context.Context, c *Conn, request protocol.Message) (response R, err error) {
	if err := c.renewSession(ctx); err != nil {
		return response, err
	}
	return exchange[R](ctx, c, request)
}

// Request is one exchange on a connection. It returns the reply's error code as
// an error too, so that its caller can retry, and update its caches.
type Request func(ctx context.Context, conn *Conn) error

// Doing returns the Request that calls Do, and hands the reply to read.
func Doing[R kmsg.Response](request kmsg.Request, wait time.Duration, read func(reply R) error) Request {
	return func(ctx context.Context, conn *Conn) error {
		reply, err := Do[R](ctx, conn, request, wait)
		if err != nil {
			return err
		}
		return read(reply)
	}
}

// Asking is Doing for a request of kafka-go's.
func Asking[R protocol.Message](request protocol.Message, read func(reply R) error) Request {
	return func(ctx context.Context, conn *Conn) error {
		reply, err := Ask[R](ctx, conn, request)
		if err != nil {
			return err
		}
		return read(reply)
	}
}

// exchange is Ask without re-authentication, which is itself built on it.
func exchange[R protocol.Message](ctx context.Context, c *Conn, request protocol.Message) (response R, err error) {
	key := request.ApiKey()
	version, err := c.pickVersion(int16(key), versionRange{key.MinVersion(), key.MaxVersion()})
	if err != nil {
		return response, err
	}
	if prepared, ok := request.(protocol.PreparedMessage); ok {
		prepared.Prepare(version)
	}
	c.lastID++
	var out bytes.Buffer
	if err := protocol.WriteRequest(&out, version, c.lastID, c.config.ClientID, request); err != nil {
		return response, err
	}
	sent := time.Now()
	if err := c.write(ctx, out.Bytes()); err != nil {
		return response, err
	}
	reply, err := c.read(ctx, c.lastID, 0, replyLimit)
	if err != nil {
		return response, err
	}
	defer reply.Release()
	message, err := decodeForKafkaGo(reply.Bytes[replyPrefix:], key, version)
	if err != nil {
		return response, c.fail(ctx, fmt.Errorf("unreadable %s reply: %w", key, err))
	}
	c.traceReply(ctx, key.String(), version, len(reply.Bytes), sent)
	return message.(R), nil
}

// Ping returns once the broker has read everything sent before it.
// No reply may be outstanding.
func (c *Conn) Ping(ctx context.Context) error {
	if err := c.renewSession(ctx); err != nil {
		return err
	}
	return c.learnVersions(ctx)
}

func (c *Conn) traceReply(ctx context.Context, name string, version int16, size int, sent time.Time) {
	if c.config.Trace.Enabled(ctx, slog.LevelDebug) {
		c.config.Trace.Debug("request", "broker", c.addr, "api", name, "version", version, "reply_bytes", size, "took", time.Since(sent))
	}
}
