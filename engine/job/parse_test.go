package job

import (
	"testing"
	"time"
)

func TestDurationFormats(t *testing.T) {
	for text, expected := range map[string]time.Duration{
		"90":         90 * time.Second,
		"1e-3":       time.Millisecond,
		"1h30m":      90 * time.Minute,
		"1:30:00":    90 * time.Minute,
		"00:00:01.5": 1500 * time.Millisecond,
		"48:00:09":   48*time.Hour + 9*time.Second,
		"2-12":       60 * time.Hour,
		"2-12:30":    60*time.Hour + 30*time.Minute,
		"0-00:08:09": 8*time.Minute + 9*time.Second,
	} {
		if actual := parse(t, TV, "time-limit="+text).TimeLimit(); actual != expected {
			t.Errorf("%s is %v; expected %v", text, actual, expected)
		}
	}
	expectRejection(t, TV, "time-limit=1:30", "ambiguous; write 1h30m or 1m30s")
	for _, text := range []string{"0:00:00", "1:75:00", "-1:00:00", "1:00:00:00", "999999-00", "1e300"} {
		expectRejection(t, TV, "time-limit="+text, "must be a positive time")
	}
}
