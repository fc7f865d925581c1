package launcher

import "kafka-adapter/internal/card"

// ServiceStatus counts a watch's requests to one HTTP service by their outcome. Each attempt counts.
type ServiceStatus struct {
	Name string `json:"name"`
	Done uint64 `json:"done"`
	// Throttled counts the answer 429.
	Throttled uint64 `json:"throttled"`
	// Failed counts the other answers that mean waiting, and attempts with none.
	Failed uint64 `json:"failed"`
	// Bad counts those that blame the message, and Refused those that need a person.
	Bad     uint64 `json:"bad"`
	Refused uint64 `json:"refused"`
	// Cached counts the calls of GET that needed no request.
	Cached uint64 `json:"cached"`
}

func (r *runner) serviceStatuses() (statuses []ServiceStatus) {
	for _, service := range card.Keep[card.Requests](r.trigger.Kept, nil).Services() {
		statuses = append(statuses, ServiceStatus(service))
	}
	return statuses
}
