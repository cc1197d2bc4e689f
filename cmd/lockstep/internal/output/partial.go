package output

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/lockstep-mcmc/lockstep/cmd/lockstep/internal/render"
	"github.com/lockstep-mcmc/lockstep/engine/atomicfile"
)

// partialMarks matches the mark of a partial output in any format.
var partialMarks = regexp.MustCompile(strings.Join([]string{
	regexp.QuoteMeta(render.PartialMark),       // a table, a plot or a sample in text
	`\n  "complete": false`,                    // a result in JSON
	`\n\],"complete":false\}\n`,                // a sample in JSON
	`\A[^\n]*,complete\n(?:[^\n]*,false\n)*\z`, // CSV
}, "|"))

// isPartial reports whether the file at path is marked as a partial output. It reads
// only the end of a large file. A missed mark costs no more than a needless backup.
func isPartial(path string) bool {
	const maxLength = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	size, _ := file.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-maxLength), maxLength))
	return partialMarks.Match(end) || readMarkerFile(path) == formatMarker(size)
}

const markerSuffix = ".incomplete"

// formatMarker includes the output's size, so that a stale marker matches no other content.
func formatMarker(size int64) string {
	return fmt.Sprintf("%s It wrote %d bytes.\n", render.PartialMark, size)
}

func readMarkerFile(path string) string {
	text, _ := os.ReadFile(path + markerSuffix)
	return string(text)
}

// updateMarkerFile writes or removes the marker file beside path.
func updateMarkerFile(path string, partial bool) error {
	if strings.HasPrefix(readMarkerFile(path), render.PartialMark) {
		if err := os.Remove(path + markerSuffix); err != nil {
			return err
		}
	}
	if !partial {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return atomicfile.WriteNew(path+markerSuffix, func(w io.Writer) error {
		_, err := io.WriteString(w, formatMarker(info.Size()))
		return err
	})
}
