package main

import (
	"cmp"
	"log/slog"

	"kafka-adapter/launcher"
	"kafka-adapter/launcher/control"
)

// listener is a launcher's control interface, if it has one.
type listener struct {
	server *control.Server
	log    *slog.Logger
}

func listen(l *launcher.Launcher, settings control.Settings, log *slog.Logger) (listener, error) {
	if settings.Listen == "" {
		return listener{log: log}, nil
	}
	server, err := control.Listen(l, settings, log)
	return listener{server: server, log: log}, err
}

// reload takes up what it can of checked settings, and says what it cannot.
func (l listener) reload(settings control.Settings) {
	var err error
	switch {
	case l.server != nil:
		err = l.server.Reload(settings)
	case settings.Listen != "":
		err = control.ErrMoved
	}
	if err != nil {
		l.log.Warn(err.Error(), "listen", cmp.Or(settings.Listen, "none"))
	}
}

func (l listener) close() {
	if l.server != nil {
		l.server.Close()
	}
}
