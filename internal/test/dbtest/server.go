package dbtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"kafka-adapter/internal/test/kafkatest/ports"
)

// Server is a database server on loopback. For SQLite it is only a folder.
type Server struct {
	kind      Kind
	dir       string
	port      string // the database's own
	poolPort  string // PgBouncer's
	running   []*process
	dismiss   func() // ends what would remove dir
	databases atomic.Int32
}

// Start starts a server in a new folder within dir, or within the system's scratch folder if
// dir is empty. Under root the server runs as nobody, who must be able to reach dir.
func Start(kind Kind, dir string) (*Server, error) {
	dir, err := os.MkdirTemp(dir, "dbtest-"+string(kind))
	if err != nil {
		return nil, err
	}
	s := &Server{kind: kind, dir: dir}
	if kind == SQLite {
		return s, nil
	}
	if err := s.install(); err != nil {
		s.Close()
		return nil, fmt.Errorf("start %s: %w", kind, err)
	}
	return s, nil
}

func (s *Server) install() (err error) {
	s.dismiss, err = removeAfterParent(s.dir)
	if err != nil {
		return err
	}
	for _, port := range []*string{&s.port, &s.poolPort} {
		address, err := ports.Free()
		if err != nil {
			return err
		}
		_, *port, _ = net.SplitHostPort(address)
	}
	if err := handOver(s.dir); err != nil {
		return err
	}
	if s.kind == MariaDB {
		return s.installMariaDB()
	}
	return s.installPostgres()
}

// Address is the host and port that a database's URL has.
func (s *Server) Address() string {
	if s.kind == PgBouncer {
		return "127.0.0.1:" + s.poolPort
	}
	return "127.0.0.1:" + s.port
}

// Start starts a server that has been stopped, and waits until it answers.
func (s *Server) Start() error {
	switch s.kind {
	case SQLite:
		return nil
	case MariaDB:
		return s.launch(s.mariaDB(), os.Kill, s.answers)
	}
	// SIGQUIT is PostgreSQL's crash, and unlike SIGKILL it takes the server's children along.
	if err := s.launch(s.postgres(), syscall.SIGQUIT, s.answers); err != nil || s.kind != PgBouncer {
		return err
	}
	return s.launch(s.command("pgbouncer", "pgbouncer.ini"), os.Kill, s.listens)
}

// Stop ends the server as a crash would. What was committed stays.
func (s *Server) Stop() {
	for _, p := range slices.Backward(s.running) {
		_ = p.cmd.Process.Signal(p.stop)
		<-p.done
	}
	s.running = nil
}

// Close stops the server and removes its files.
func (s *Server) Close() {
	s.Stop()
	_ = os.RemoveAll(s.dir)
	if s.dismiss != nil {
		s.dismiss()
	}
}

// Admin runs SQL as the server's administrator.
func (s *Server) Admin(statement string) error {
	cmd := s.client("postgres", "postgres")
	if s.kind == MariaDB {
		cmd = s.client("root", "mysql")
	}
	_, err := output(cmd, statement)
	return err
}

func (s *Server) client(user, database string, args ...string) *exec.Cmd {
	if s.kind == MariaDB {
		return s.mariaDBClient(user, database, args)
	}
	return s.psql(user, database, args)
}

func (s *Server) answers() error { return s.Admin("SELECT 1") }

func (s *Server) listens() error {
	conn, err := net.Dial("tcp", s.Address())
	if err != nil {
		return err
	}
	return conn.Close()
}

type process struct {
	cmd  *exec.Cmd
	stop os.Signal
	done chan struct{}
}

func (s *Server) launch(cmd *exec.Cmd, stop os.Signal, ready func() error) error {
	log, err := os.Create(filepath.Join(s.dir, filepath.Base(cmd.Path)+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	endWithParent(cmd, stop)
	if err := cmd.Start(); err != nil {
		return err
	}
	p := &process{cmd, stop, make(chan struct{})}
	s.running = append(s.running, p)
	go func() {
		_ = cmd.Wait()
		close(p.done)
	}()
	deadline := time.After(2 * time.Minute)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-p.done:
		case <-deadline:
		}
		logged, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, logged)
	}
}

// command returns one of the server's programs, to be run in its folder.
func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(Program(name), args...)
	cmd.Dir = s.dir
	dropRoot(cmd)
	return cmd
}

// Program finds a program such as pg_dump, also where Debian keeps it outside the PATH.
func Program(name string) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	for _, path := range append(found, name, "/usr/sbin/"+name) {
		if path, err := exec.LookPath(path); err == nil {
			return path
		}
	}
	return name
}
