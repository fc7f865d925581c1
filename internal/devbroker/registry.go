package devbroker

import (
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// maxRequestBytes is well above the 1 MB that Confluent's registry allows a schema.
const maxRequestBytes = 8 << 20

// registry is a schema registry: franz-go's srfake, which enforces no compatibility.
//
// srfake cannot export its state, but the same requests always give it the same
// ids and GUIDs. So the requests that changed it are saved, and made again at the start.
type registry struct {
	url    string
	server *http.Server
	path   string // empty without a data folder

	mu      sync.Mutex
	fake    http.Handler
	changes []change
}

// startRegistry loads what path holds, and serves on listener.
func startRegistry(listener net.Listener, path string) (r *registry, err error) {
	r = &registry{url: "http://" + listener.Addr().String(), path: path}
	if path != "" {
		if r.changes, err = loadChanges(path); err != nil {
			return nil, err
		}
	}
	if r.fake, err = replay(r.changes); err != nil {
		return nil, damaged(path, err)
	}
	// Without the protection, any web page that the user opens could register schemas.
	r.server = &http.Server{Handler: http.NewCrossOriginProtection().Handler(r), ReadHeaderTimeout: time.Minute}
	go func() { _ = r.server.Serve(listener) }() // returns when close is called
	return r, nil
}

// close returns once nothing more will be saved.
func (r *registry) close() {
	r.server.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fake = http.NotFoundHandler()
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	reply, err := r.answer(request, string(body))
	if err != nil {
		http.Error(w, "cannot save the change: "+err.Error(), http.StatusInternalServerError)
		return
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // fails only if the client has gone
}

// answer saves a change before any client learns of it. An id that a restart
// forgot would go to another schema, and messages would be read with the wrong one.
func (r *registry) answer(request *http.Request, body string) (*httptest.ResponseRecorder, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	reply := httptest.NewRecorder()
	request.Body = io.NopCloser(strings.NewReader(body))
	r.fake.ServeHTTP(reply, request)

	c := change{Method: request.Method, URI: request.URL.RequestURI(), Body: body}
	if r.path == "" || reply.Code >= http.StatusMultipleChoices || !r.isNew(c) {
		return reply, nil
	}
	changes := append(slices.Clip(r.changes), c)
	if err := saveChanges(r.path, changes); err != nil {
		saved, replayErr := replay(r.changes)
		r.fake = saved
		return nil, errors.Join(err, replayErr)
	}
	r.changes = changes
	return reply, nil
}

// isNew reports whether a request that succeeded may have changed the registry.
// Every producer registers its schema as it starts, which must not grow the file.
func (r *registry) isNew(c change) bool {
	switch c.Method {
	case http.MethodPut, http.MethodDelete:
		return true
	case http.MethodPost:
		if !c.isRegistration() {
			return false
		}
		for _, earlier := range slices.Backward(r.changes) {
			if earlier.Method == http.MethodDelete || earlier == c {
				return earlier != c
			}
		}
		return true
	}
	return false
}

// replay returns a registry that has had these changes, or as many as it took.
func replay(changes []change) (http.Handler, error) {
	fake := srfake.NewRegistry().Handler()
	for _, c := range changes {
		if err := c.apply(fake); err != nil {
			return fake, err
		}
	}
	return fake, nil
}
