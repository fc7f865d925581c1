// Package limits tests the built program where its resources end: input past
// each limit of docs/limits.md, a full disk, a closed pipe and Ctrl-C.
// The tests run on Linux.
package limits
