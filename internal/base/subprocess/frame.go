package subprocess

import (
	"bufio"
	"encoding/binary"
)

// FrameHeader is the length of what starts a frame, which is a message of any bytes: a
// zero, which no line starts with, three bytes that are the user's, and the little-endian
// length of the rest.
const FrameHeader = 8

// IsFrame reports whether a message is a frame, and not a line.
func IsFrame(message []byte) bool { return len(message) >= FrameHeader && message[0] == 0 }

// Seal fills in the length of a frame.
func Seal(frame []byte) []byte {
	binary.LittleEndian.PutUint32(frame[FrameHeader-4:], uint32(len(frame)-FrameHeader))
	return frame
}

// ScanMessages is the bufio.SplitFunc of lines and frames in any order. It drops a frame that the end cuts short.
func ScanMessages(data []byte, atEOF bool) (advance int, message []byte, _ error) {
	if len(data) == 0 || data[0] != 0 {
		return bufio.ScanLines(data, atEOF)
	}
	if len(data) < FrameHeader {
		return 0, nil, nil
	}
	length := FrameHeader + int64(binary.LittleEndian.Uint32(data[FrameHeader-4:]))
	switch {
	case length > MaxMessageBytes:
		return 0, nil, bufio.ErrTooLong
	case int64(len(data)) < length:
		return 0, nil, nil
	}
	return int(length), data[:length], nil
}
