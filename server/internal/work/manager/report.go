package manager

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"slices"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/status"
)

// reported adds up the latest run and those that began within a day of the next. One that has done nothing does not count.
func (s state) reported() run {
	all := s.run
	for _, earlier := range slices.Backward(s.Earlier) {
		if all.hasWorked() && all.Since-earlier.Since > (24*time.Hour).Milliseconds() {
			break
		}
		all = run{earlier.Since, cmp.Or(earlier.Placed, all.Placed), all.Usage.Plus(earlier.Usage), all.Calls + earlier.Calls}
	}
	return all
}

// Report describes the Manager's latest runs, with the user's own queues beside it; or every task, if there has been no run.
func (m *Manager) Report() (report ext.Report, err error) {
	s, now := m.snapshot().reported(), time.Now().UnixMilli()
	board := m.Board.Now()
	report = ext.Report{Outcomes: map[ext.TaskState]int{}, Questions: m.Questions.List(), Usage: s.Usage, ManagerUsage: s.Usage, ManagerCalls: s.Calls}
	told := status.OfTasks(m.tasks, func(t *task.Task) bool { return t.Run.Order > 0 && (t.Run.Ended >= s.Since || !t.Closed()) })
	for _, t := range board.Tasks {
		span := ext.ReportSpan{
			Task: t.ID, Title: t.Title(), State: t.State, From: t.Run.Started, To: t.Run.Ended, Milliseconds: t.Result.Milliseconds,
			Summary: told[t.ID].Summary, Tests: told[t.ID].Tests, Cause: told[t.ID].Cause,
		}
		if t.State == ext.TaskRunning {
			span.To = now
		}
		begun := t.Run.Order > 0 && span.To >= s.Since
		if begun || t.Is(ext.TaskReady, ext.TaskQueued) {
			report.Outcomes[t.State]++
		}
		if !begun {
			continue
		}
		report.From, report.To, report.Usage = min(cmp.Or(report.From, now), span.From), max(report.To, span.To), report.Usage.Plus(t.Result.Usage)
		at := slices.IndexFunc(report.Lanes, func(lane ext.ReportLane) bool { return lane.Queue == t.Queue })
		if at < 0 {
			at, report.Lanes = len(report.Lanes), append(report.Lanes, ext.ReportLane{Queue: t.Queue})
		}
		report.Lanes[at].Spans = append(report.Lanes[at].Spans, span)
	}
	slices.SortFunc(report.Lanes, func(a, b ext.ReportLane) int { return cmp.Compare(a.Queue, b.Queue) })
	for _, lane := range report.Lanes {
		slices.SortFunc(lane.Spans, func(a, b ext.ReportSpan) int { return cmp.Compare(a.From, b.From) })
	}
	if total := report.Usage.Tokens(); total > 0 && (s.Calls == 0 || s.Usage.InputTokens != nil) {
		report.ManagerShare = new(float64(s.Usage.Tokens()) / float64(total))
	}
	if report.Changes, err = m.Changes(s.Since); err == nil {
		report.Picture, err = picture(report)
	}
	return report, err
}

//go:embed timeline.svg.tmpl
var timelineSource string

var timeline = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(timelineSource)) })

// The colours read on a light and on a dark page.
var colours = map[ext.TaskState]string{
	ext.TaskDone: "#2e7d32", ext.TaskReview: "#1565c0", ext.TaskRunning: "#6a4fb6", ext.TaskWaiting: "#a86400", ext.TaskFailed: "#c62828",
}

// The timeline's measures, in pixels.
const (
	labelWidth = 130
	barsWidth  = 760
	laneHeight = 30
	ticks      = 4
)

func picture(report ext.Report) (string, error) {
	type mark struct {
		X, Y, Width         int
		Text, Title, Colour string
	}
	var page struct {
		Width, Height, Bottom int
		Labels, Bars, Ticks   []mark
		Legend                []mark
	}
	length := max(report.To-report.From, 1)
	x := func(at int64) int { return labelWidth + int((at-report.From)*barsWidth/length) }
	for i, lane := range report.Lanes {
		page.Labels = append(page.Labels, mark{Y: i * laneHeight, Text: lane.Queue})
		for _, span := range lane.Spans {
			bar := mark{X: x(span.From), Y: i * laneHeight, Width: max(x(span.To)-x(span.From)-1, 2), Colour: cmp.Or(colours[span.State], "#757575")}
			if bar.Title = span.Task + " " + span.Title + " (" + string(span.State) + ")"; bar.Width >= 8*len(span.Task)+6 {
				bar.Text = span.Task
			}
			page.Bars = append(page.Bars, bar)
		}
	}
	for i := range int64(ticks + 1) {
		elapsed := time.Duration(length*i/ticks) * time.Millisecond
		page.Ticks = append(page.Ticks, mark{X: x(report.From + length*i/ticks), Text: elapsed.Round(min(time.Second, max(elapsed/100, 100*time.Millisecond))).String()})
	}
	for i, state := range []ext.TaskState{ext.TaskDone, ext.TaskReview, ext.TaskRunning, ext.TaskWaiting, ext.TaskFailed} {
		page.Legend = append(page.Legend, mark{X: labelWidth + 90*i, Text: string(state), Colour: colours[state]})
	}
	page.Bottom = len(report.Lanes) * laneHeight
	page.Width, page.Height = labelWidth+barsWidth+40, page.Bottom+50
	var out bytes.Buffer
	err := timeline().Execute(&out, page)
	return out.String(), err
}
