package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"time"
)

const (
	serviceCalls = "Service: 64 workers call one that takes 10 ms"
	serviceDelay = 10 * time.Millisecond

	shipMap = `services: {wms: {url: %q}}
inputs: [{name: order, kafka: "-SRV %%brokers%% -TP in -AOR earliest", format: json}]
outputs:
  - {name: parcel, service: wms, path: '"/orders/" + order.key', format: json, rule: order.value}
  - {kafka: "-SRV %%brokers%% -TP out", format: json, rule: parcel.body}
`
)

// services times a watch that hands each order to a service and publishes its answer. The workers allow 6,400 calls a second.
func (r *rig) services() {
	w := work{serviceCalls, r.orders / 20}
	if !r.only.MatchString(w.Name) {
		return
	}
	orders := r.textOrders(jsonOrder, w.Messages)
	defer r.drop(orders)
	r.measure(w, r.runs, tool{us, func() cost {
		service := &warehouse{next: map[int]int{}}
		server := httptest.NewServer(service)
		defer server.Close()
		parcels, group := r.topic(orderPartitions), r.name()
		defer r.drop(parcels)
		overrides := fmt.Sprintf("-IAKAFKA1 '-TP %s -GID %s' -OAKAFKA2 '-TP %s -TID %[2]s'", orders, group, parcels)
		spent := r.runWatch(r.mapFile(fmt.Sprintf(shipMap, server.URL)), overrides, group, w.Messages, "order: key", "workers: 64")
		check(service.failure())
		check(eachOnce(w.Messages, r.values(parcels, w.Messages), func(value []byte) (int, bool) {
			id, err := strconv.Atoi(string(value))
			return id, err == nil
		}))
		return spent
	}})
}

// warehouse answers an order with its id. Each customer's orders must come once, and in order.
type warehouse struct {
	mu    sync.Mutex
	next  map[int]int // how many orders have come, by customer
	wrong error
}

func (s *warehouse) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	due := time.Now().Add(serviceDelay)
	var o struct{ ID int }
	err := json.NewDecoder(request.Body).Decode(&o)
	s.mu.Lock()
	switch {
	case err != nil:
		s.wrong = err
	case request.URL.Path != "/orders/"+customerID(o.ID) || o.ID/customers != s.next[o.ID%customers]:
		s.wrong = fmt.Errorf("order %d came to %s twice, or out of turn", o.ID, request.URL.Path)
	}
	s.next[o.ID%customers]++
	s.mu.Unlock()
	time.Sleep(time.Until(due))
	fmt.Fprint(w, o.ID)
}

func (s *warehouse) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wrong
}
