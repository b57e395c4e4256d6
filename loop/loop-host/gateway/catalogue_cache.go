package gateway

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// catalogueVersion is catwalk's in go.mod, which a test checks.
const catalogueVersion = "v0.52.1"

// wholeCatalogue takes longer to parse than a short run does, and the library offers no part of it alone.
var wholeCatalogue = sync.OnceValue(embedded.GetAll)

// listed returns one provider's models, and keeps them for the next process.
func (g *Gateway) listed(provider string) (models []catwalk.Model) {
	file := filepath.Join(g.config.CacheDir, "catwalk-"+catalogueVersion+"-"+provider+".json")
	if g.config.CacheDir != "" {
		if kept, err := os.ReadFile(file); err == nil && json.Unmarshal(kept, &models) == nil {
			return models
		}
	}
	models = nil
	for _, p := range wholeCatalogue() {
		if string(p.ID) == provider {
			models = p.Models
		}
	}
	if encoded, err := json.Marshal(models); err == nil && g.config.CacheDir != "" && os.MkdirAll(g.config.CacheDir, 0o700) == nil {
		_ = os.WriteFile(file, encoded, 0o600) // a part of the file is not JSON, so it is made again
	}
	return models
}
