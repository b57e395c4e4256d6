// Package stage keeps a thread's private view of a workspace, and carries what
// changed there over to the user's files.
//
// A stage is either the layers of an overlay, which the jail mounts, or a copy.
// Both record a baseline: how every visible path looked when the stage took it
// over. The two kinds differ only in how they tell which paths a run touched.
// From there one comparison yields a list of edits, which diff, apply and undo
// all work on.
//
// Everything in a stage was written by untrusted programs, so it is only ever
// reached through an os.Root, and so is the workspace.
package stage
