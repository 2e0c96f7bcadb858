package app

import ext "lanehand/protocol-ext"

// routePublishing gives agents none of these methods.
func (a *App) routePublishing() {
	ext.Handle(a.router, ext.PublishPreview, a.pulls.Preview)
	ext.Handle(a.router, ext.Publish, a.pulls.Publish)
	ext.Handle(a.router, ext.PullList, withoutParams(a.pulls.List))
	ext.Handle(a.router, ext.PullGet, a.pulls.Get)
	ext.Handle(a.router, ext.PullFix, a.pulls.Fix)
	ext.Handle(a.router, ext.PullSeen, a.pulls.Seen)
	ext.Handle(a.router, ext.IssueList, withoutParams(a.pulls.Issues))
	ext.Handle(a.router, ext.IssueImport, a.pulls.Import)
	ext.Handle(a.router, ext.ForgeToken, a.pulls.StoreToken)
	ext.Handle(a.router, ext.BranchList, withoutParams(a.pulls.Branches))
}
