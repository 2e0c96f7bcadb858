package ext

var (
	// TrustShow lists what the project's settings would run or grant.
	TrustShow = method[None, Trust]("trust/show")
	// TrustGrant lets the project's settings take effect, until they change.
	TrustGrant = method[TrustRef, Trust]("trust/grant")
	// TrustRevoke takes that back.
	TrustRevoke = method[None, Trust]("trust/revoke")
)

// Trust describes the parts of a project's settings that run or grant something.
type Trust struct {
	File string `json:"file"`
	// Grants has one line for each such part.
	Grants  []string `json:"grants"`
	Trusted bool     `json:"trusted"`
	Digest  string   `json:"digest"`
}

// TrustRef names the settings that the user was shown. It is refused if they have changed since.
type TrustRef struct {
	Digest string `json:"digest"`
}
