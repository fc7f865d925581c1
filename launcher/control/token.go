package control

import (
	"crypto/rand"
	"os"

	"kafka-adapter/internal/controlapi"
)

// ownToken is the token that a server has made, since none is configured.
type ownToken struct{ text, path string }

// SetToken replaces Settings.Token at once. After an error the old one still holds.
func (s *Server) SetToken(token string) error {
	if _, err := controlapi.ListenAddress(s.Addr(), token); err != nil {
		return err
	}
	if s.useToken(token) {
		s.log.Info("the token has changed", s.tokenAttrs()...)
	}
	return nil
}

// OwnToken returns the token that the server has made for itself.
// It is "" if one is configured, or if the token's file could not be written.
func (s *Server) OwnToken() string {
	s.ownMu.Lock()
	defer s.ownMu.Unlock()
	return s.own.text
}

// useToken has the guard ask for the configured token, or else for the server's own. It reports whether that is a change.
func (s *Server) useToken(configured string) bool {
	if configured != "" {
		s.dropOwnToken()
		return s.guard.set(newAccess(configured, true))
	}
	return s.guard.set(newAccess(s.makeOwnToken(), false))
}

// makeOwnToken keeps the token that there is, so that a reload signs nobody out.
func (s *Server) makeOwnToken() string {
	s.ownMu.Lock()
	defer s.ownMu.Unlock()
	if s.own.text != "" || s.serving.Err() != nil {
		return s.own.text
	}
	text := rand.Text()
	path, err := controlapi.SaveToken(s.Addr(), text)
	if err != nil {
		s.log.Warn("nobody can see reasons or make changes over HTTP", "reason", err,
			"hint", "give this user a home that it can write to, or set a token")
		return ""
	}
	s.own = ownToken{text: text, path: path}
	return text
}

func (s *Server) dropOwnToken() {
	s.ownMu.Lock()
	defer s.ownMu.Unlock()
	if s.own.path != "" {
		_ = os.Remove(s.own.path) // a token that is left opens nothing
	}
	s.own = ownToken{}
}

// tokenAttrs tells the log where the token is.
func (s *Server) tokenAttrs() []any {
	s.ownMu.Lock()
	defer s.ownMu.Unlock()
	attrs := []any{"needs_token", s.guard.access.Load().configured}
	if s.own.path != "" {
		attrs = append(attrs, "token_file", s.own.path)
	}
	return attrs
}
