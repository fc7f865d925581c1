package main

import (
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"kafka-adapter/internal/test/kafkatest"
)

func cmdTerminal(s script, args []string) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	s.Check(err)
	defer screen.Close()
	s.Check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	s.Check(err)
	tty, err := os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|unix.O_NOCTTY, 0)
	s.Check(err)

	cmd := kafkatest.Command(s.t, args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.MkAbs("."), tty, tty
	err = cmd.Start()
	tty.Close()
	s.Check(err)
	text, _ := io.ReadAll(screen) // it ends with EIO when the program does
	s.print(strings.ReplaceAll(string(text), "\r\n", "\n"))
	s.Check(cmd.Wait())
}
