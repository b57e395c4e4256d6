package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
)

const (
	healthPath = "/healthz"
	loginPath  = "/login"
)

// guard decides who may ask. It stands before the mux, so that a route cannot be added without it.
type guard struct {
	hosts         []string
	token, ticket string
	ticketUsed    atomic.Bool
	// A browser sends a cookie to every port of a host, so the cookie is not the
	// token itself, and its name keeps two servers' cookies apart.
	cookie, session string
}

func newGuard(c Config) *guard {
	derive := func(purpose string) string {
		mac := hmac.New(sha256.New, []byte(c.Token))
		mac.Write([]byte(purpose))
		return hex.EncodeToString(mac.Sum(nil))
	}
	return &guard{
		hosts: append([]string{"localhost"}, c.Hosts...), token: c.Token, ticket: c.Ticket,
		cookie: "halter_" + derive("name")[:8], session: derive("session"),
	}
}

// same compares digests, so that the time that it takes tells nothing, not even a length.
func same(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && secret != ""
}

func (g *guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		switch {
		case !g.answersTo(r.Host):
			refuse(w, http.StatusForbidden, fmt.Sprintf("this server does not answer to the host %.80q; `halter serve --host NAME` adds one", r.Host))
		case crossOrigin(r):
			refuse(w, http.StatusForbidden, "pages of other origins cannot use this server")
		case r.URL.Path == healthPath, g.admits(r):
			next.ServeHTTP(w, r)
		default:
			header.Set("WWW-Authenticate", `Bearer realm="halter"`)
			refuse(w, http.StatusUnauthorized, "send the server's token as `Authorization: Bearer TOKEN`; in a browser, open /login?token=TOKEN")
		}
	})
}

// answersTo stops DNS rebinding, which needs a name that its author controls.
func (g *guard) answersTo(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, err := netip.ParseAddr(name)
	return err == nil || slices.ContainsFunc(g.hosts, func(known string) bool { return strings.EqualFold(known, name) })
}

// crossOrigin reports whether another origin's page sent the request, other than by a link.
func crossOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		parsed, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(parsed.Host, r.Host)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && (r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Mode") != "navigate")
}

func (g *guard) admits(r *http.Request) bool {
	if scheme, token, found := strings.Cut(r.Header.Get("Authorization"), " "); found && strings.EqualFold(scheme, "Bearer") {
		return same(strings.TrimSpace(token), g.token)
	}
	if cookie, err := r.Cookie(g.cookie); err == nil && same(cookie.Value, g.session) {
		return true
	}
	if r.Method != http.MethodGet || r.URL.Path != loginPath {
		return false
	}
	given := r.URL.Query().Get("token")
	return same(given, g.token) || same(given, g.ticket) && !g.ticketUsed.Swap(true)
}

// login gives a browser that the guard has admitted a cookie, and takes the token out of its address bar.
func (g *guard) login(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookie, Value: g.session, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.Header.Get("X-Forwarded-Proto") == "https",
	})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, message)) // a client may go away at any time
}
