package dbtest

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

func (s *Server) mariaDBOptions(more ...string) []string {
	options := []string{
		"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--skip-name-resolve",
		"--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync",
		"--innodb-use-native-aio=0", "--debug-no-sync",
	}
	return append(options, more...)
}

func (s *Server) installMariaDB() error {
	install := s.command("mariadb-install-db", s.mariaDBOptions("--auth-root-authentication-method=normal", "--skip-test-db")...)
	if _, err := output(install, ""); err != nil {
		return err
	}
	if err := s.Start(); err != nil {
		return err
	}
	// PROCESS shows who holds a lock.
	return s.Admin(fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%[2]s'; GRANT ALL ON `test%%`.* TO %[1]s; GRANT PROCESS ON *.* TO %[1]s", User, Password))
}

func (s *Server) mariaDB() *exec.Cmd {
	return s.command("mariadbd", s.mariaDBOptions("--port="+s.port, "--bind-address=127.0.0.1",
		"--socket="+filepath.Join(s.dir, "socket"), "--character-set-server=utf8mb4", "--default-time-zone=+00:00")...)
}

func (s *Server) mariaDBClient(user, database string, args []string) *exec.Cmd {
	login := []string{
		"--no-defaults", "--host=127.0.0.1", "--port=" + s.port, "--user=" + user, "--database=" + database,
		"--default-character-set=utf8mb4", "--batch", "--raw", "--skip-column-names", "--password=",
	}
	if user == User {
		login[len(login)-1] += Password
	}
	return exec.Command(Program("mariadb"), append(login, args...)...)
}
