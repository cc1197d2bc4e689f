package results

import (
	"slices"
	"testing"

	"github.com/klauspost/cpuid/v2"
	"github.com/minio/simdjson-go"
)

func TestSIMDScannerNeedsEveryFeatureItUses(t *testing.T) {
	for name, test := range map[string]struct {
		features []cpuid.FeatureID
		expected bool
	}{
		"Haswell":              {[]cpuid.FeatureID{cpuid.BMI1}, true},
		"Haswell without BMI1": {nil, false},
		"Skylake-X":            {[]cpuid.FeatureID{cpuid.BMI1, cpuid.AVX512F, cpuid.AVX512BW}, true},
		"Knights Landing":      {[]cpuid.FeatureID{cpuid.BMI1, cpuid.AVX512F}, false},
	} {
		if hasUncheckedFeatures(func(id cpuid.FeatureID) bool { return slices.Contains(test.features, id) }) != test.expected {
			t.Errorf("%s: expected %v", name, test.expected)
		}
	}
}

func TestSIMDScannerIsUsedWhereSupported(t *testing.T) {
	if !simdjson.SupportedCPU() || !cpuid.CPU.Supports(cpuid.AVX2, cpuid.BMI1) || cpuid.CPU.Has(cpuid.AVX512ER) {
		t.Skip("the CPU cannot run simdjson")
	}
	if _, ok := bestScanner().(*simdScanner); !ok {
		t.Errorf("the scanner is %T", bestScanner())
	}
}
