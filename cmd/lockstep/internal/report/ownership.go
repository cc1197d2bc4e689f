package report

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/chart"
)

// A figure ends in a comment with the hash of the rest of the file, which shows that
// a report wrote it and that nobody has edited it.
const signaturePrefix = "lockstep report sha256:"

var signatureComment = regexp.MustCompile(`(?:<!--|%) ` + signaturePrefix + `[0-9a-f]+(?: -->)?\n`)

func formatSignature(file []byte) string {
	return fmt.Sprintf("%s%x", signaturePrefix, sha256.Sum256(file))
}

func signFigure(file []byte, format chart.Format) []byte {
	return chart.AddComment(file, format, formatSignature(file))
}

var figureLink = regexp.MustCompile(`href="(` + FigureDirectory + `/[a-z0-9-]+)\.(svg|pdf)"`)

// SignPageFigures signs the unsigned figures of the page in directory. Only that page
// shows that a report wrote them, so this must precede [Report.Write].
func SignPageFigures(directory fs.FS, save Save) error {
	page := readRegularFile(directory, PageFile)
	for _, link := range figureLink.FindAllSubmatch(page, -1) {
		stem, format := string(link[1]), chart.Format(link[2])
		name := stem + "." + string(format)
		file := readRegularFile(directory, name)
		if signatureComment.Match(file) || !isPageFigure(file, stem, format, page) {
			continue
		}
		err := save(name, func(w io.Writer) error {
			_, err := w.Write(signFigure(file, format))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// FindForeignFile returns the name of a file in directory that Write would replace
// although no report wrote it, or "" if there is none.
func (r *Report) FindForeignFile(directory fs.FS) string {
	page := readRegularFile(directory, PageFile)
	if len(page) > 0 && !bytes.Contains(page, []byte(" · lockstep report</title>")) {
		return PageFile
	}
	names := figureNames{}
	for _, s := range r.sections {
		for _, f := range s.figures(r.drawn) {
			stem := path.Join(FigureDirectory, names.allocate(s.command, f))
			for _, format := range figureFormats {
				if !isReplaceable(directory, stem, format, page) {
					return stem + "." + string(format)
				}
			}
		}
	}
	return ""
}

// isReplaceable reports whether a figure's file is absent, empty or written by a report.
func isReplaceable(directory fs.FS, stem string, format chart.Format, page []byte) bool {
	file := readRegularFile(directory, stem+"."+string(format))
	if len(file) == 0 {
		return true
	}
	if comment := signatureComment.Find(file); comment != nil {
		return bytes.Contains(comment, []byte(formatSignature(bytes.Replace(file, comment, nil, 1))))
	}
	return isPageFigure(file, stem, format, page)
}

// isPageFigure reports whether page embeds the SVG file, or links to the PDF file and
// that is a whole one from the same library.
func isPageFigure(file []byte, stem string, format chart.Format, page []byte) bool {
	if format == chart.PDF {
		return bytes.Contains(page, []byte(`"`+stem+`.pdf"`)) &&
			bytes.Contains(file, []byte("/BaseFont /utf8liberationsans")) && bytes.Contains(file, []byte("startxref"))
	}
	_, element, found := strings.Cut(string(file), "<svg")
	return found && bytes.Contains(page, []byte("<svg"+element))
}

// readRegularFile returns nil if there is no regular file, and a placeholder that no
// report wrote if the file is unreadable or larger than any that a report writes.
func readRegularFile(directory fs.FS, name string) []byte {
	const maxSize = 1 << 30
	info, err := fs.Stat(directory, name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if info.Size() <= maxSize {
		if file, err := fs.ReadFile(directory, name); err == nil {
			return file
		}
	}
	return []byte("unreadable")
}
