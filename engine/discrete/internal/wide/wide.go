// Package wide does subtraction-free arithmetic on non-negative numbers with the
// precision of float64 and an exponent that neither underflows nor overflows.
package wide

import "math"

// A non-zero mantissa lies in [minMantissa, maxMantissa), so a product or quotient
// of two is a normal float64. One unit of the exponent is a factor of radix.
const (
	radixBits   = 500
	radix       = 0x1p500
	minMantissa = 0x1p-250
	maxMantissa = 0x1p250
)

// Float is mantissa·radix^exponent. The zero value is 0.
type Float struct {
	mantissa float64
	exponent int32
}

// NewFloat converts a finite, non-negative value.
func NewFloat(value float64) Float { return normalizeMantissa(value, 0) }

func normalizeMantissa(mantissa float64, exponent int32) Float {
	if mantissa == 0 {
		return Float{}
	}
	for ; mantissa < minMantissa; exponent-- {
		mantissa *= radix
	}
	for ; mantissa >= maxMantissa; exponent++ {
		mantissa /= radix
	}
	return Float{mantissa, exponent}
}

// IsZero reports whether x is 0.
func (x Float) IsZero() bool { return x.mantissa == 0 }

// Mul returns x·y.
func (x Float) Mul(y Float) Float {
	return normalizeMantissa(x.mantissa*y.mantissa, x.exponent+y.exponent)
}

// Div returns x/y. y must not be 0.
func (x Float) Div(y Float) Float {
	return normalizeMantissa(x.mantissa/y.mantissa, x.exponent-y.exponent)
}

// Add returns x + y.
func (x Float) Add(y Float) Float {
	if x.IsZero() || !y.IsZero() && y.exponent > x.exponent {
		x, y = y, x
	}
	switch x.exponent - y.exponent {
	case 0:
		return normalizeMantissa(x.mantissa+y.mantissa, x.exponent)
	case 1:
		return normalizeMantissa(x.mantissa+y.mantissa/radix, x.exponent)
	}
	return x
}

// Float64 returns the nearest float64, which may be 0 or +Inf.
func (x Float) Float64() float64 { return math.Ldexp(x.mantissa, radixBits*int(x.exponent)) }

// Log returns the natural logarithm of x.
func (x Float) Log() float64 {
	return math.Log(x.mantissa) + float64(x.exponent)*(radixBits*math.Ln2)
}
