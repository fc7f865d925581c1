// Package launch runs a launcher as a process does: with its control
// interface, and reading its file again on request.
package launch

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"

	"kafka-adapter/internal/config/resourceuse"
	"kafka-adapter/internal/controlapi"
	"kafka-adapter/internal/fault"
	"kafka-adapter/launcher"
	"kafka-adapter/launcher/control"
)

// Loader says what is to run.
type Loader func() (*File, error)

// Run runs what load gives until ctx ends, and loads again for each signal on
// reloads, which may be nil. The options must have a Log.
func Run(ctx context.Context, options launcher.Options, load Loader, reloads <-chan os.Signal) error {
	file, err := load()
	if err != nil {
		return err
	}
	resourceuse.Warn(func(text string) { options.Log.Warn(text) })
	p := process{log: options.Log, listen: file.Control.Listen}
	if p.launcher, err = launcher.New(options, file.Watches...); err != nil {
		return err
	}
	reload := func() error { return p.reload(load) }
	if p.listen != "" {
		if p.server, err = control.Listen(p.launcher, file.Control, p.log); err != nil {
			return err
		}
		defer p.server.Close()
		p.server.SetReload(reload)
		reload = p.server.Reload // which keeps a refusal for the status
	}
	var reloading sync.WaitGroup
	defer reloading.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reloading.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-reloads:
				_ = reload() // it is logged
			}
		}
	})
	return p.launcher.Run(ctx)
}

type process struct {
	launcher *launcher.Launcher
	server   *control.Server // nil without listen
	listen   string          // as it was at the start
	log      *slog.Logger
}

func (p *process) reload(load Loader) error {
	file, err := load()
	if err == nil {
		err = p.launcher.Reload(file.Watches...)
	}
	if err != nil {
		p.log.Error("not reloaded; the watches run on as they were", "reason", fault.Describe(err))
		return err
	}
	p.reloadControl(file.Control)
	return nil
}

func (p *process) reloadControl(settings control.Settings) {
	old, _ := controlapi.HostAndPort(p.listen)
	wanted, _ := controlapi.HostAndPort(settings.Listen)
	// That another address needs no token is no reason to drop this one's.
	if p.server != nil && (wanted == old || settings.Token != "") {
		if err := p.server.SetToken(settings.Token); err != nil {
			p.log.Error("the token stays as it was", "reason", fault.Describe(err))
		}
	}
	if wanted != old {
		p.log.Warn("a change of listen takes a restart", "listen", cmp.Or(settings.Listen, "none"))
	}
}
