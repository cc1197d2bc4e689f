package record

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
)

func sealed(t testing.TB, items ...string) []byte {
	var out bytes.Buffer
	if err := Seal("note", items...)(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestTheChecksumIsCRC32C(t *testing.T) {
	// The standard check value of CRC-32C.
	if got := parse([]byte("e3069283 123456789\n")); got.Kind != "123456789" {
		t.Errorf("got %+v", got)
	}
}

func TestEveryCutAndEveryFlippedBitIsDetected(t *testing.T) {
	items := []string{"one\ntwo", "three"}
	file := sealed(t, items...)
	if got, err := unseal[string](bytes.NewReader(file), "note"); err != nil || !slices.Equal(got, items) {
		t.Fatalf("read %q, %v", got, err)
	}
	for at := range file {
		variants := [][]byte{file[:at]}
		for bit := range 8 {
			flipped := slices.Clone(file)
			flipped[at] ^= 1 << bit
			variants = append(variants, flipped)
		}
		for _, variant := range variants {
			if _, err := unseal[string](bytes.NewReader(variant), "note"); !errors.Is(err, ErrDamaged) {
				t.Fatalf("%q gives %v", variant, err)
			}
		}
	}
}

func TestScanGoesOnAfterDamage(t *testing.T) {
	file := slices.Concat(Header("log"), []byte("noise\n"), Line("a", []byte("body")), Line("b", nil)[:5])
	var kinds []string
	for r, err := range Scan(bytes.NewReader(file), "log") {
		if kinds = append(kinds, r.Kind); err != nil || !bytes.HasPrefix(file[r.Offset:], r.Body) {
			t.Errorf("%+v, %v", r, err)
		}
	}
	if want := []string{header, Damaged, "a", Torn}; !slices.Equal(kinds, want) {
		t.Errorf("got %q; want %q", kinds, want)
	}
}

func TestOtherTypesAndLaterFormatsAreNotTakenForDamage(t *testing.T) {
	for body, want := range map[string]string{`{"type":"note","format":2}`: "later release", `{"type":"log","format":1}`: "a log file"} {
		_, err := unseal[string](bytes.NewReader(Line(header, []byte(body))), "note")
		if err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", body, err)
		}
	}
}

func FuzzUnseal(f *testing.F) {
	f.Add(sealed(f, "a", "b"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if items, err := unseal[string](bytes.NewReader(file), "note"); err == nil && len(items) == 0 {
			t.Error("no items and no error")
		}
	})
}
