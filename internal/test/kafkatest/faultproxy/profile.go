package faultproxy

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Unserved is a version for LimitVersions that takes a request off the broker's list.
const Unserved = -1

// LimitVersions makes the brokers offer some requests only up to the given versions.
func (p *Proxy) LimitVersions(newest map[kmsg.Key]int16) *Fault {
	return p.Inject(Rule{Keys: On(kmsg.ApiVersions), Times: Always, Edit: func(_ kmsg.Request, response kmsg.Response) {
		reply := response.(*kmsg.ApiVersionsResponse)
		for i, api := range reply.ApiKeys {
			if version, limited := newest[kmsg.Key(api.ApiKey)]; limited {
				reply.ApiKeys[i].MaxVersion = min(version, api.MaxVersion)
			}
		}
		reply.ApiKeys = slices.DeleteFunc(reply.ApiKeys, func(api kmsg.ApiVersionsResponseApiKey) bool { return api.MaxVersion < api.MinVersion })
	}})
}

// LikeEventHubs applies the limits that users of Azure Event Hubs report. The
// fault that it returns counts the requests on which it hung up for their size.
func (p *Proxy) LikeEventHubs() *Fault {
	newest := map[kmsg.Key]int16{
		kmsg.Fetch: 6, kmsg.Metadata: 5, kmsg.Produce: 7, kmsg.ListOffsets: 2,
		kmsg.OffsetForLeaderEpoch: Unserved, kmsg.DescribeTransactions: Unserved,
		kmsg.ConsumerGroupHeartbeat: Unserved, kmsg.ConsumerGroupDescribe: Unserved, // they need topic ids
	}
	p.LimitVersions(newest)
	// A broker also hangs up on a version that it did not offer.
	p.Inject(Rule{Times: Always, Request: Drop, When: func(r kmsg.Request) bool {
		version, limited := newest[kmsg.Key(r.Key())]
		return limited && r.GetVersion() > version
	}})
	const limit, header = 1_046_528, 64
	return p.Inject(Rule{Times: Always, Request: Drop, When: func(r kmsg.Request) bool { return header+len(r.AppendTo(nil)) > limit }})
}
