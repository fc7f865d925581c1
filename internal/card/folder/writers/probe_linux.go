package writers

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	probeFlags = os.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK
	zfsMagic   = 0x2fc12fc1
)

// local are the file systems on which a lease tells of writers. NFS and SMB
// refuse one for reasons of their own, and FUSE knows nothing of other machines.
var local = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
	unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic,
}

// Probe asks for a read lease, which Linux refuses while the file has a writer.
// Only the file's owner may ask, or a process with CAP_LEASE.
func Probe(file *os.File) State {
	fd := file.Fd()
	var system unix.Statfs_t
	if unix.Fstatfs(int(fd), &system) != nil || !slices.Contains(local, uint32(system.Type)) {
		return Unknown
	}
	_, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK)
	if errors.Is(err, unix.EAGAIN) {
		return Open
	}
	if err != nil {
		return Unknown
	}
	_, _ = unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK) // closing the file ends the lease too
	return Closed
}
