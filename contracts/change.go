package contracts

// ChangeKind says what happened to a path.
type ChangeKind string

// The kinds of change. A rename is a deletion and an addition.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// Change is one difference between a stage and its workspace.
type Change struct {
	Path string     `json:"path"` // relative to the workspace, with forward slashes
	Kind ChangeKind `json:"kind"`
}
