package results

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"math"
	"strconv"

	"github.com/klauspost/cpuid/v2"
	"github.com/minio/simdjson-go"
)

// token is a bracket, or a scalar. A member's name is a text.
type token struct {
	kind   byte // one of {}[], or a constant below
	number float64
	text   []byte
}

const (
	numberToken = '0'
	textToken   = '"'
)

func (t token) value() Value {
	if t.kind == numberToken {
		return Value{Number: t.number}
	}
	return Text(string(t.text))
}

// scanner cuts one line of JSON after another into tokens.
type scanner interface {
	// start refuses a line that is not valid JSON.
	start(line []byte) error
	next() token
}

func bestScanner() scanner {
	if simdjson.SupportedCPU() && hasUncheckedFeatures(cpuid.CPU.Has) {
		return new(simdScanner)
	}
	return new(plainScanner)
}

// hasUncheckedFeatures tests for what simdjson's assembly uses beyond the AVX2 and CLMUL
// that it checks: BMI1, and AVX512BW in the path that it selects by cpuid's AVX512F.
func hasUncheckedFeatures(hasFeature func(cpuid.FeatureID) bool) bool {
	return hasFeature(cpuid.BMI1) && (hasFeature(cpuid.AVX512BW) || !hasFeature(cpuid.AVX512F))
}

type simdScanner struct {
	parsed *simdjson.ParsedJson
	iter   simdjson.Iter
}

func (s *simdScanner) start(line []byte) (err error) {
	if s.parsed, err = simdjson.Parse(line, s.parsed, simdjson.WithCopyStrings(false)); err == nil {
		s.iter = s.parsed.Iter()
		s.iter.AdvanceInto() // the root
	}
	return err
}

func (s *simdScanner) next() token {
	switch tag := s.iter.AdvanceInto(); tag {
	case simdjson.TagString:
		text, _ := s.iter.StringBytes() // the tag vouches for the type
		return token{kind: textToken, text: text}
	case simdjson.TagInteger, simdjson.TagUint, simdjson.TagFloat:
		number, _ := s.iter.Float()
		return token{kind: numberToken, number: number}
	case simdjson.TagBoolTrue, simdjson.TagBoolFalse:
		return token{kind: textToken, text: strconv.AppendBool(nil, tag == simdjson.TagBoolTrue)}
	case simdjson.TagNull:
		return token{kind: textToken}
	default:
		return token{kind: byte(tag)}
	}
}

type plainScanner struct{ decoder jsontext.Decoder }

// simdjsonOptions accept what simdjson does.
var simdjsonOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (s *plainScanner) start(line []byte) error {
	if !jsontext.Value(line).IsValid(simdjsonOptions...) {
		return errors.New("invalid JSON")
	}
	s.decoder.Reset(bytes.NewReader(line), simdjsonOptions...)
	return nil
}

func (s *plainScanner) next() token {
	next, _ := s.decoder.ReadToken() // start has validated the line
	switch kind := next.Kind(); kind {
	case jsontext.KindNumber:
		number, err := next.Float()
		if err != nil { // beyond the range of float64
			number = math.NaN()
		}
		return token{kind: numberToken, number: number}
	case jsontext.KindString, jsontext.KindTrue, jsontext.KindFalse:
		return token{kind: textToken, text: []byte(next.String())}
	case jsontext.KindNull:
		return token{kind: textToken}
	default:
		return token{kind: byte(kind)}
	}
}
