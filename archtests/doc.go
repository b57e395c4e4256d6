// Package archtests holds the repository to its declared architecture:
//
//	go test ./archtests/...
//
// The declarations are matrix.toml and each module's layer.toml. Package policy
// reads them, package tree loads the code, and package rules judges the one by
// the other. Each file in testdata shows a rule firing and staying quiet.
package archtests
