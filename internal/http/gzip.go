package httpapi

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"mime"
	"net/http"
	"strings"
)

// gzipHeader says "deflate", and nothing else. See RFC 1952.
const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

func acceptsGzip(r *http.Request) bool {
	for each := range strings.SplitSeq(strings.Join(r.Header.Values("Accept-Encoding"), ","), ",") {
		if coding, params, _ := mime.ParseMediaType(each); coding == "gzip" {
			weight, given := params["q"]
			return !given || strings.Trim(weight, "0.") != ""
		}
	}
	return false
}

// gzipFrames writes gzip without compressing: a stored block (RFC 1951) for each write, even an empty one.
// Package gzip could too, but takes most of a megabyte for each open stream.
type gzipFrames struct {
	out            io.Writer
	begun          bool
	checksum, size uint32
}

func (g *gzipFrames) Write(p []byte) (written int, err error) {
	for {
		data := p[written:min(written+math.MaxUint16, len(p))]
		if _, err := g.out.Write(g.block(0, data)); err != nil {
			return written, err
		}
		if written += len(data); written == len(p) {
			return written, nil
		}
	}
}

// end marks the stream as whole.
func (g *gzipFrames) end() error {
	last := binary.LittleEndian.AppendUint32(g.block(1, nil), g.checksum)
	_, err := g.out.Write(binary.LittleEndian.AppendUint32(last, g.size))
	return err
}

// block returns the next bytes of the stream. isLast is 0 or 1.
func (g *gzipFrames) block(isLast byte, data []byte) (block []byte) {
	if !g.begun {
		block, g.begun = []byte(gzipHeader), true
	}
	length := uint16(len(data))
	g.checksum, g.size = crc32.Update(g.checksum, crc32.IEEETable, data), g.size+uint32(length)
	block = binary.LittleEndian.AppendUint16(append(block, isLast), length)
	return append(binary.LittleEndian.AppendUint16(block, ^length), data...)
}
