package controlapi

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// serviceFolder is the RuntimeDirectory of our systemd unit, whose user has no home. Only systemd makes it.
const serviceFolder = "/run/kafka-adapter"

// tokenFileName tells launchers apart by their address, and by their machine, since several may share a home.
func tokenFileName(address string) string {
	machine, _ := os.Hostname() // without one, the address alone must do
	return strings.ReplaceAll(machine+"_"+address+".token", ":", "_")
}

func userFolder() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "kafka-adapter"), err
}

// SaveToken stores the token that the launcher at an IP address and port has made, where
// FindToken looks and only this user can read it. It returns the file's path.
func SaveToken(address, token string) (string, error) {
	folder, err := userFolder()
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	path := filepath.Join(folder, tokenFileName(address))
	if err == nil {
		err = writePrivately(path, token)
	}
	if err == nil {
		return path, nil
	}
	path = filepath.Join(serviceFolder, tokenFileName(address))
	if writePrivately(path, token) == nil {
		return path, nil
	}
	return "", fmt.Errorf("cannot store the launcher's token: %w", err)
}

// writePrivately makes a new file, since one that a killed launcher left may have been opened up to others.
// It syncs nothing: the token ends with the process.
func writePrivately(path, token string) error {
	_ = os.Remove(path) // if it stays, the next step says so
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(token + "\n")
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

// FindToken returns the token that SaveToken has stored for a HOST:PORT on loopback, or "".
// Send it only to the address that comes with it: another user may listen on localhost's other one.
func FindToken(hostAndPort string) (token, address string) {
	host, port, err := net.SplitHostPort(hostAndPort)
	if err != nil || !IsLoopback(host) {
		return "", ""
	}
	addresses := []string{hostAndPort}
	if strings.EqualFold(host, "localhost") {
		addresses = []string{"127.0.0.1:" + port, "[::1]:" + port}
	}
	folders := []string{serviceFolder}
	if folder, err := userFolder(); err == nil {
		folders = append(folders, folder)
	}
	// A launcher that was killed has left its file, so the newest counts.
	var newest time.Time
	for _, folder := range folders {
		for _, candidate := range addresses {
			text, written := readToken(filepath.Join(folder, tokenFileName(candidate)))
			if written.After(newest) {
				token, address, newest = text, candidate, written
			}
		}
	}
	return token, address
}

// readToken returns the zero time if the file is missing, or is another user's.
func readToken(path string) (token string, written time.Time) {
	info, err := os.Stat(path)
	if err != nil {
		return "", time.Time{}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", time.Time{}
	}
	return strings.TrimSpace(string(text)), info.ModTime()
}
