package launcher_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

// These users have no accounts. Neither may take a lease on the other's files, or see its processes' files.
const adapterUser, partnerUser = 61001, 61002

// share opens the inbox to other users, with a copy of the program that they may run.
func (in *inbox) share() {
	if os.Geteuid() != 0 {
		in.t.Skip("only root can run processes as two other users")
	}
	program, err := os.ReadFile(kafkatest.Binary(in.t))
	must(in.t, err)
	syscall.ForkLock.RLock() // a child that inherits the open file would make it busy
	err = os.WriteFile(in.path("program"), program, 0o755)
	syscall.ForkLock.RUnlock()
	must(in.t, err)
	for _, name := range []string{"..", ".", "inbox", "map.yaml", "launcher.yaml"} {
		must(in.t, os.Chmod(in.path(name), 0o777))
	}
}

func (in *inbox) commandAs(user uint32, args ...string) *process {
	p := &process{Cmd: exec.Command(args[0], args[1:]...)}
	p.Dir, p.Stderr, p.Env = in.dir, &p.log, []string{"PATH=" + os.Getenv("PATH")}
	p.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	in.t.Cleanup(func() {
		if p.Process != nil {
			_ = p.Process.Kill()
			_ = p.Wait()
		}
		if in.t.Failed() {
			in.t.Logf("the log of %v:\n%s", args, &p.log)
		}
	})
	return p
}

func (in *inbox) launchAsAdapter() *process {
	p := in.commandAs(adapterUser, "./program", "launch", "launcher.yaml")
	must(in.t, p.Start())
	p.awaitLog(in.t, "running")
	return p
}

// stalledUpload has a user write 1 and the start of 2500 to a.txt, and keep it open. The function sends the rest.
func (in *inbox) stalledUpload(user uint32) (resume func()) {
	p := in.commandAs(user, "sh", "-c", `umask 022; exec 3>inbox/a.txt; printf '1\n25' >&3; echo stalled >&2; cat >&3`)
	rest, err := p.StdinPipe()
	must(in.t, err)
	must(in.t, p.Start())
	p.awaitLog(in.t, "stalled")
	return func() {
		_, err := io.WriteString(rest, "00\n")
		must(in.t, err)
		must(in.t, rest.Close())
		must(in.t, p.Wait())
	}
}

func (in *inbox) awaitFile(pattern string) {
	in.t.Helper()
	kafkatest.Eventually(in.t, pattern, func() bool { return len(in.glob(pattern)) == 1 })
}

func (in *inbox) writeForAll(name, text string) {
	must(in.t, os.WriteFile(in.path("draft"), []byte(text), 0o600))
	must(in.t, os.Chmod(in.path("draft"), 0o644))
	must(in.t, os.Rename(in.path("draft"), in.path(name)))
}

func TestARunLeavesAFileThatIsOpenForWriting(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	in.write("inbox/a.txt", "25")
	writer, err := os.OpenFile(in.path("inbox/a.txt"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	p := in.spawn("run", in.path("map.yaml"))
	must(t, p.Wait())
	contains(t, p.log.String(), "a process has it open for writing")
	_, err = writer.WriteString("00\n")
	must(t, err)
	must(t, writer.Close())
	must(t, in.spawn("run", in.path("map.yaml")).Wait())
	in.checkEnd("a.txt", "2500")
}

func TestAWatchWaitsForAnotherUsersStalledUpload(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	in.share()
	in.launchAsAdapter()
	resume := in.stalledUpload(partnerUser)
	in.writeForAll("inbox/b.txt", "0\n") // it is newer, so the watch has passed over a.txt when it takes this
	in.awaitFile("archive/b.txt")
	resume()
	in.awaitFile("archive/a.txt")
	in.checkEnd("a.txt b.txt", "0 1 2500")
}

func TestAReloadForgetsNoStalledUpload(t *testing.T) {
	in := newInbox(newRig(t, 1), usualCard)
	in.share()
	p := in.launchAsAdapter()
	resume := in.stalledUpload(partnerUser)
	in.remap("inbox/*.txt", "done: second", "-TID $GROUP")
	must(t, os.Chmod(in.path("map.yaml"), 0o644))
	must(t, p.Process.Signal(syscall.SIGHUP))
	kafkatest.Eventually(t, "the new watch", func() bool { return strings.Count(p.log.String(), "taking files") == 2 })
	in.writeForAll("inbox/b.txt", "0\n")
	in.awaitFile("second/b.txt")
	resume()
	in.awaitFile("second/a.txt")
	equal(t, "the output", in.values(in.out), words("0 1 2500"))
}

// The upload has stalled before the process starts, so nothing can tell it of the writer.
func TestAFileThatGrowsAfterItWasSentGoesToFailed(t *testing.T) {
	t.Parallel()
	for done, place := range map[string]string{"archive": "archive/a.txt", "delete": "inbox/.kafka-adapter/sent1-*/*/a.txt"} {
		for _, verb := range []string{"run", "launch"} {
			t.Run(verb+" "+done, func(t *testing.T) {
				in := newInbox(newRig(t, 1), "failed: rejected, settle: 0s, done: "+done)
				in.share()
				resume := in.stalledUpload(partnerUser)
				run := func() {
					if verb == "run" {
						must(t, in.commandAs(adapterUser, "./program", "run", "map.yaml").Run())
					}
				}
				if verb == "launch" {
					in.launchAsAdapter()
				}
				run()
				in.awaitFile(place)
				resume()
				run()
				kafkatest.Eventually(t, "the move", func() bool { return in.deliveries() == "rejected/a.txt rejected/a.txt.error" })
				note, _ := os.ReadFile(in.path("rejected/a.txt.error"))
				contains(t, string(note), "its first 4 bytes were sent")
				whole, _ := os.ReadFile(in.path("rejected/a.txt"))
				equal(t, "the file", string(whole), "1\n2500\n")
			})
		}
	}
}

func TestAnOddSubfolderHoldsUpNoFile(t *testing.T) {
	const latin1 = "M\xfcller"
	r, proxy := newProxiedRig(t, 1)
	in := newInbox(r, "")
	in.remap("inbox/**/*.txt", "done: archive", firstID)
	must(t, os.Mkdir(in.path("inbox/"+latin1), 0o700))
	in.write("inbox/"+latin1+"/"+latin1+".txt", "1\n")
	in.killAt(proxy, "committed")
	in.write("inbox/"+latin1+"/b.txt", "2\n")
	start(t, in.load()).awaitFiles(2, 0)
	equal(t, "the archive", in.deliveries(), fmt.Sprintf("archive/%s/%[1]s.txt archive/%[1]s/b.txt", latin1))
	equal(t, "the output", in.values(in.out), words("1 2"))
}

func TestASubfolderThatCannotBeReadHoldsUpNoFile(t *testing.T) {
	in := newInbox(newRig(t, 1), "")
	in.remap("inbox/**/*.txt", "done: archive", firstID)
	in.share()
	must(t, os.Mkdir(in.path("inbox/lost+found"), 0o700))
	must(t, os.Mkdir(in.path("inbox/listed"), 0o744))
	in.writeForAll("inbox/listed/y.txt", "2\n")
	in.writeForAll("inbox/z.txt", "1\n")
	p := in.commandAs(adapterUser, "./program", "run", "map.yaml")
	must(t, p.Run())
	contains(t, p.log.String(), "lost+found is left alone: the folder cannot be read")
	contains(t, p.log.String(), "listed is left alone: the folder cannot be read")
	in.checkEnd("z.txt", "1")
}

func TestASubfolderThatCannotBeWrittenHoldsUpNoFile(t *testing.T) {
	in := newInbox(newRig(t, 1), "")
	in.remap("inbox/**/*.txt", "done: archive", "-TID $GROUP")
	in.share()
	must(t, os.Mkdir(in.path("inbox/acme"), 0o755))
	in.writeForAll("inbox/acme/a.txt", "2\n")
	in.writeForAll("inbox/b.txt", "1\n")
	p := in.launchAsAdapter()
	in.awaitFile("archive/b.txt")
	p.awaitLog(t, "a.txt is left alone: it cannot be moved")
	must(t, os.Chmod(in.path("inbox/acme"), 0o777))
	in.awaitFile("archive/acme/a.txt")
	equal(t, "the output", in.values(in.out), words("1 2"))
}

// A tmpfs counts folders only against its inodes, so it is filled with files until neither fits.
func TestAFullDiskIsDrained(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"run", "launch"} {
		t.Run(verb, func(t *testing.T) {
			in := newInbox(newRig(t, 1), "done: delete, settle: 0s")
			if err := syscall.Mount("tmpfs", in.path("inbox"), "tmpfs", 0, "size=1m,nr_inodes=40"); err != nil {
				t.Skip("no small disk can be mounted: ", err)
			}
			t.Cleanup(func() { must(t, syscall.Unmount(in.path("inbox"), syscall.MNT_DETACH)) })
			must(t, in.spawn("run", in.path("map.yaml")).Wait())
			var want []string
			for n := 100; os.WriteFile(in.path(fmt.Sprint("inbox/", n, ".txt")), fmt.Appendln(nil, n), 0o600) == nil; n++ {
				want = append(want, strconv.Itoa(n))
			}
			if verb == "run" {
				must(t, in.spawn("run", in.path("map.yaml")).Wait())
			} else {
				start(t, in.load()).awaitFiles(uint64(len(want)), 0)
			}
			in.checkEnd("", strings.Join(want, " "))
		})
	}
}

// NFS refuses an exclusive lock on a file that is open only for reading.
func TestLocksAreOpenForWriting(t *testing.T) {
	r := newRig(t, 1)
	in := newInbox(r, usualCard)
	start(t, in.load()).awaitState(launcher.StateRunning)
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	var modes []string
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		if info, err := os.Lstat(descriptor); err == nil && strings.HasPrefix(target, in.dir) && strings.HasSuffix(target, "lock") {
			modes = append(modes, info.Mode().Perm().String())
		}
	}
	equal(t, "how the lock is open", modes, words("-rwx------"))
}
