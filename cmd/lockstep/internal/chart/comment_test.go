package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"regexp"
	"testing"
)

func TestCommentKeepsFileValid(t *testing.T) {
	for format, isValid := range map[Format]func([]byte) bool{
		SVG: func(file []byte) bool { return xml.Unmarshal(file, new(struct{})) == nil },
		PDF: regexp.MustCompile(`>>\n% text\nstartxref\n\d+\n%%EOF\n\z`).Match,
		PNG: func(file []byte) bool {
			_, err := png.Decode(bytes.NewReader(file)) // verifies each chunk's checksum
			return err == nil
		},
	} {
		var file bytes.Buffer
		if err := newSheet(format, 20, 20).save(&file); err != nil {
			t.Fatal(err)
		}
		if commented := AddComment(file.Bytes(), format, "text"); !isValid(commented) || len(commented) <= file.Len() {
			t.Errorf("the %s file is invalid, or lacks the comment", format)
		}
	}
}
