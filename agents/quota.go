package agents

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const quotaMethod = "quota/status_update"

// Quota is all that the agent says of its account's limits.
type Quota []Meter

// Meter is one limit of an account.
type Meter struct {
	Name string
	// Percent is the part that is used, if the agent tells.
	Percent  *float64
	Exceeded bool
	// Resets is zero if the agent does not tell.
	Resets time.Time
}

func (a *Agent) noteQuota(report gjson.Result) []Event {
	a.quota = Quota{}
	for i, pool := range report.Get("pools").Array() {
		for _, given := range pool.Get("meters").Array() {
			meter := readMeter(given)
			// The first pool is the plan itself, and the others are for one model or for credits.
			if i > 0 {
				meter.Name = first(pool, "label", "poolId").Str + ": " + meter.Name
			}
			a.quota = append(a.quota, meter)
		}
	}
	return []Event{a.quota}
}

func readMeter(given gjson.Result) Meter {
	meter := Meter{
		Name:     cmp.Or(given.Get("label").Str, windowName(given.Get("window").Str), given.Get("meterId").Str),
		Exceeded: given.Get("status").Str == "exceeded",
		Resets:   given.Get("resetsAt").Time(),
	}
	if percent := given.Get("usedPercent"); percent.Type == gjson.Number {
		meter.Percent = &percent.Num
	} else if limit := given.Get("limit").Num; limit > 0 {
		meter.Percent = new(100 * given.Get("used").Num / limit)
	}
	return meter
}

// windowName words an ISO 8601 duration of one unit, such as PT5H, or is "".
func windowName(window string) string {
	for format, unit := range map[string]string{"PT%dM": "minute", "PT%dH": "hour", "P%dD": "day", "P%dM": "month"} {
		var count int
		if _, err := fmt.Fscanf(strings.NewReader(window), format, &count); err == nil {
			return fmt.Sprintf("%d-%s limit", count, unit)
		}
	}
	return ""
}
