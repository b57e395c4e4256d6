// Archvet runs the per-package part of each architecture rule under go vet:
//
//	go build -o bin/archvet ./archtests/cmd/archvet
//	go vet -vettool=bin/archvet work
//
// It sees one package at a time, as this machine builds it. The whole check is
// go test ./archtests/...
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/halter-run/halter/archtests/rules"
	"github.com/halter-run/halter/archtests/tree"
)

func main() {
	log.SetFlags(0)
	read := sync.OnceValues(tree.Find)
	flag.BoolFunc("V", "print the version and exit", func(string) error {
		id, err := version(read)
		if err != nil {
			log.Fatalln("archvet:", err)
		}
		fmt.Printf("archvet version devel buildID=%x\n", id)
		os.Exit(0)
		return nil
	})
	var analyzers []*analysis.Analyzer
	for _, rule := range rules.All() {
		analyzers = append(analyzers, rule.Analyzer(read))
	}
	unitchecker.Main(analyzers...)
}

// version digests the tool and all that a rule reads outside the package that it
// judges. go vet keys its cache by the version, so a pass cannot go stale.
func version(read func() (*tree.Tree, error)) ([]byte, error) {
	t, err := read()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return nil, err
	}
	digest := sha256.New()
	digest.Write(binary)
	for _, clause := range t.Policy.Clauses() {
		fmt.Fprintln(digest, clause.Text)
	}
	for _, m := range t.Modules {
		digest.Write(modfile.Format(m.Mod.Syntax))
	}
	for _, pkg := range t.Packages {
		fmt.Fprintln(digest, pkg.Dir, pkg.ProductImports())
	}
	return digest.Sum(nil), nil
}
