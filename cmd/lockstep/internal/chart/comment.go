package chart

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// AddComment returns a picture file with a comment at its end, which viewers ignore.
// The text must be one line of ASCII without "--".
func AddComment(file []byte, format Format, text string) []byte {
	switch format {
	case PDF: // after the cross-reference table, so that no offset changes
		index := bytes.LastIndex(file, []byte("startxref"))
		return slices.Concat(file[:index], []byte("% "+text+"\n"), file[index:])
	case PNG: // a tEXt chunk before IEND, whose name follows 4 bytes of length
		index, chunk := bytes.LastIndex(file, []byte("IEND"))-4, []byte("tEXtComment\x00"+text)
		length := binary.BigEndian.AppendUint32(nil, uint32(len(chunk)-len("tEXt")))
		return slices.Concat(file[:index], length, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk)), file[index:])
	default:
		return slices.Concat(file, []byte("<!-- "+text+" -->\n"))
	}
}
