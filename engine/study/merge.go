package study

import (
	"context"
	"slices"
	"sync"

	"github.com/lockstep-mcmc/lockstep/engine"
)

// Merge joins the shards' work in dir and writes the results of all cases that
// have them. The status names what is missing. It may run beside the shards.
func Merge(ctx context.Context, dir string, o Options) (*Status, error) {
	r, err := begin(ctx, dir, nil, mergeWriter, whole, o)
	if err != nil {
		return nil, err
	}
	defer r.leave()
	r.queue = slices.DeleteFunc(r.queue, func(a assignment) bool { return r.selectWork(a.Case).names == nil })

	var gaps sync.Map // of gap, by ID
	err = r.work(ctx, func(ctx context.Context, a assignment, t *task, files *caseFiles) (bool, error) {
		if stored, err := t.restore(); !stored {
			return false, err
		}
		if missing := t.ledger.Missing(allBlocks(t.design.Plan)); missing != nil {
			gaps.Store(a.ID, gap{t.design.Plan, missing})
			return false, nil
		}
		if done, err := t.migrateDesign(ctx); !done {
			return false, err
		}
		return true, r.record(t.result(true), files)
	})
	if err != nil {
		return nil, err
	}
	status, err := r.export()
	if err != nil {
		return nil, err
	}
	status.findMissing(r.study, func(id string) (gap, bool) {
		found, ok := gaps.Load(id)
		g, _ := found.(gap)
		return g, ok
	})
	return status, nil
}

// gap is the blocks that a case lacks.
type gap struct {
	plan    engine.Plan
	missing []engine.Span
}

// findMissing fills in the blocks that are missing, and the shards that owe them.
func (s *Status) findMissing(study *Study, gapOf func(id string) (gap, bool)) {
	owners, owing := map[string]int{}, map[int]bool{}
	for _, a := range study.assign(s.Shards) {
		owners[a.ID] = a.owner
	}
	for i := range s.Open {
		c := &s.Open[i]
		if c.State == Failed {
			continue
		}
		g, begun := gapOf(c.ID)
		c.Missing = g.missing
		if owners[c.ID] != everyShard {
			owing[owners[c.ID]] = true
			continue
		}
		for number := 1; number <= s.Shards; number++ {
			owing[number] = owing[number] || !begun || overlaps(g.missing, Shard{number, s.Shards}.blocks(c.ID, g.plan))
		}
	}
	for number := 1; number <= s.Shards; number++ {
		if owing[number] {
			s.Owing = append(s.Owing, number)
		}
	}
}

func overlaps(spans []engine.Span, other engine.Span) bool {
	return slices.ContainsFunc(spans, func(s engine.Span) bool { return max(s.First, other.First) < min(s.End, other.End) })
}
