// Package docs holds the tests of the documentation: its commands run, and its links lead somewhere.
//
// Every sh block runs against the embedded broker, in the order of its page. A
// comment on the line before a block changes that:
//
//	<!-- not run: it needs ITX -->   the block is only parsed
//	<!-- needs: python3 -->          it runs where that program is installed
//
// A block fenced as "output" is all that the sh block before it prints, on both streams.
// In it, "..." stands for any part of a line or, alone on a line, for any number of lines.
//
// The commands in a console block, which shows their output too, are only parsed.
package docs
