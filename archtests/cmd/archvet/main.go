// Archvet runs the per-package part of each architecture rule under go vet:
//
//	go build -o bin/archvet ./archtests/cmd/archvet
//	go vet -vettool=bin/archvet work
//
// It sees one package at a time, as this machine builds it. The whole check is
// go test ./archtests/...
package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/halter-run/halter/archtests/rules"
	"github.com/halter-run/halter/archtests/tree"
)

func main() {
	// go vet caches a pass by the tool's version and the package's files. The
	// policy is neither, so only a new version each time keeps a pass from going stale.
	flag.BoolFunc("V", "print the version and exit", func(string) error {
		fmt.Printf("archvet version devel buildID=%s\n", rand.Text())
		os.Exit(0)
		return nil
	})
	read := sync.OnceValues(tree.Find)
	var analyzers []*analysis.Analyzer
	for _, rule := range rules.All() {
		analyzers = append(analyzers, rule.Analyzer(read))
	}
	unitchecker.Main(analyzers...)
}
