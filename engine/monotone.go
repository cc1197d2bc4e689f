package engine

import "math"

// makeMonotone uses two facts about the distance: it never rises, and it never
// exceeds the coupling bound. An estimate whose interval then reaches 0 is noise,
// and becomes unknown.
func makeMonotone(curve []Row) {
	var estimated []*Row
	for i := range curve {
		if curve[i].TV.Known() && curve[i].TVHigh > 0 {
			estimated = append(estimated, &curve[i])
		}
	}
	poolViolators(estimated)
	previous := Number(1)
	for _, row := range estimated {
		row.reconcileWithUpper()
		row.TV = min(row.TV, previous)
		if row.TVLow = min(row.TVLow, row.TV); row.TVLow > 0 {
			previous = row.TV
		} else {
			row.TV = Unknown()
		}
	}
}

// rowPool is a run of rows that share one estimate of the distance.
type rowPool struct {
	rowCount int
	value    Number
	excess   Number // the weighted mean of TVHigh − TV, which holds each row's bias
	scale    Number // the pool's weight is 1/scale²
}

// poolViolators replaces the estimates by their weighted isotonic regression, by
// pooling adjacent violators (Ayer et al. 1955). Each interval moves with its
// estimate and keeps its width, which loses no coverage if the rows' errors are
// independent and normal (Hwang and Peddada 1994).
func poolViolators(rows []*Row) {
	var pools []rowPool
	for _, row := range rows {
		pool := rowPool{rowCount: 1, value: row.TV, excess: row.TVHigh - row.TV, scale: row.TVHigh - row.TVLow}
		for len(pools) > 0 && pools[len(pools)-1].value < pool.value {
			pool, pools = pool.mergeWith(pools[len(pools)-1]), pools[:len(pools)-1]
		}
		pools = append(pools, pool)
	}
	for _, pool := range pools {
		if pool.rowCount > 1 {
			for _, row := range rows[:pool.rowCount] {
				row.moveTo(pool)
			}
		}
		rows = rows[pool.rowCount:]
	}
}

func (p rowPool) mergeWith(other rowPool) rowPool {
	// Only ratios of scales are squared, so that tiny distances do not underflow.
	fraction := Number(0.5)
	if norm := Number(math.Hypot(float64(p.scale), float64(other.scale))); norm > 0 {
		fraction, p.scale = (p.scale/norm)*(p.scale/norm), p.scale/norm*other.scale
	}
	p.rowCount += other.rowCount
	p.value += Number(fraction * (other.value - p.value))
	p.excess += Number(fraction * (other.excess - p.excess))
	return p
}

// moveTo gives a row its pool's estimate. An end that was cut off at 0, or that is
// the coupling bound, stays.
func (r *Row) moveTo(pool rowPool) {
	if r.TVLow > 0 {
		r.TVLow = max(0, pool.value-(r.TV-r.TVLow))
	}
	if r.TVHighBasis == Witness {
		if r.TVHigh = pool.value + max(r.TVHigh-r.TV, pool.excess); r.TVHigh >= r.UpperHigh {
			r.TVHigh, r.TVHighBasis = r.UpperHigh, Coupling
		}
	}
	r.TV = min(pool.value, r.TVHigh)
}

// reconcileWithUpper keeps TV at or below Upper. The noisier of the two moves.
func (r *Row) reconcileWithUpper() {
	switch {
	case !(r.TV > r.Upper):
	case r.TVSE < r.UpperSE:
		r.Upper, r.Log10Upper = r.TV, Number(math.Log10(float64(r.TV)))
	default:
		r.TV = r.Upper
	}
}
