package server

import (
	"embed"
	"net/http"
)

//go:embed console
var consoleFiles embed.FS

// consolePolicy admits only the console's own files. With trusted types required
// and none allowed, a browser also refuses to turn any string into markup.
const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// consoleRoutes serve the web console: one page, which is a client of the API like any other.
func (s *Server) consoleRoutes() {
	serve := func(w http.ResponseWriter, r *http.Request, file string) {
		w.Header().Set("Content-Security-Policy", consolePolicy)
		http.ServeFileFS(w, r, consoleFiles, "console/"+file)
	}
	s.mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "index.html") })
	s.mux.HandleFunc("GET /console/{file}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, r.PathValue("file")) })
}
