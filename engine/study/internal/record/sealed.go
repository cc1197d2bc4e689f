package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// Seal returns the function that writes a sealed file: a header, a record in JSON
// for each item, and an end.
func Seal[T any](fileType string, items ...T) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(Header(fileType))
		for _, item := range items {
			body, jsonErr := json.Marshal(item)
			if err = cmp.Or(err, jsonErr); err != nil {
				return err
			}
			_, err = w.Write(Line(fileType, body))
		}
		_, endErr := w.Write(Line(end, fmt.Append(nil, len(items))))
		return cmp.Or(err, endErr)
	}
}

// Unseal reads a sealed file, which has at least one item.
func Unseal[T any](path, fileType string) ([]T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	items, err := unseal[T](file, fileType)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return items, nil
}

func unseal[T any](r io.Reader, fileType string) (items []T, _ error) {
	begun := false
	for record, err := range Scan(r, fileType) {
		var item T
		switch {
		case err != nil:
			return nil, err
		case !begun && record.Kind == header:
			begun = true
		case begun && record.Kind == fileType && json.Unmarshal(record.Body, &item) == nil:
			items = append(items, item)
		case len(items) > 0 && record.Kind == end && string(record.Body) == fmt.Sprint(len(items)):
			return items, nil
		default:
			return nil, ErrDamaged
		}
	}
	return nil, ErrDamaged
}
