package devbroker

import (
	"math"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// MendFetch keeps a kfake from passing aborted records off as committed.
//
// When a reply reaches the request's size limit, kfake leaves out the last
// partition's list of aborted transactions. It gets that right at a partition's
// own limit, so the request's limit is shared out among the partitions instead.
func MendFetch(cluster *kfake.Cluster) {
	cluster.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if fetch, ok := request.(*kmsg.FetchRequest); ok && fetch.IsolationLevel == readCommitted {
			shareOutLimit(fetch)
		}
		return nil, nil, false
	})
}

const readCommitted = 1

func shareOutLimit(fetch *kmsg.FetchRequest) {
	var count int32
	for _, topic := range fetch.Topics {
		count += int32(len(topic.Partitions))
	}
	for _, topic := range fetch.Topics {
		for i := range topic.Partitions {
			limit := &topic.Partitions[i].PartitionMaxBytes
			*limit = min(*limit, max(fetch.MaxBytes/count, 1))
		}
	}
	fetch.MaxBytes = math.MaxInt32
}
