package dbtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func (s *Server) installPostgres() error {
	initdb := s.command("initdb", "--pgdata=data", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if _, err := output(initdb, ""); err != nil {
		return err
	}
	files := map[string]string{
		"data/pg_hba.conf": "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n",
		"users.txt":        fmt.Sprintf("%q %q\n", User, Password),
		"pgbouncer.ini": fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
server_round_robin = 1
server_login_retry = 1
server_idle_timeout = 10
max_client_conn = 300
`, s.port, s.poolPort),
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	if err := s.Start(); err != nil {
		return err
	}
	return s.Admin(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", User, Password))
}

func (s *Server) postgres() *exec.Cmd {
	return s.command("postgres", "-D", "data", "-p", s.port, "--listen_addresses=127.0.0.1", "--unix_socket_directories=",
		"--fsync=off", "--full_page_writes=off", "--autovacuum=off", "--max_connections=200")
}

func (s *Server) psql(user, database string, args []string) *exec.Cmd {
	login := []string{
		"--host=127.0.0.1", "--port=" + s.port, "--username=" + user, "--dbname=" + database, "--no-psqlrc",
		"--quiet", "--no-align", "--tuples-only", "--pset=null=NULL", "--set=ON_ERROR_STOP=1",
	}
	cmd := exec.Command(Program("psql"), append(login, args...)...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+Password, "PGCLIENTENCODING=UTF8", "PGTZ=UTC")
	return cmd
}
