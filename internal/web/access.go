package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Access says who may read.
type Access struct {
	// Token, unless it is empty, is needed for all but the probes.
	Token string
	// Loopback says that the server listens only there.
	Loopback bool
}

// IsLoopback reports whether a host's name or address is this machine's alone.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// withHostCheck keeps a web site from reading the page by pointing a name of its own at loopback.
func (a Access) withHostCheck(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.Loopback && !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "this server answers only as localhost or by its loopback address", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

const cookieName = "hull-watch"

func digest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(cookieName+token))) }

func (a Access) admits(digested string) bool {
	return subtle.ConstantTimeCompare([]byte(digested), []byte(digest(a.Token))) == 1
}

// withToken takes the token as a bearer's, or from a form that it shows in place of any page. So a link never holds it.
func (a Access) withToken(next http.Handler) http.Handler {
	if a.Token == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 4<<10)
		cookie, err := r.Cookie(cookieName)
		switch {
		case r.Method == http.MethodPost && a.admits(digest(strings.TrimSpace(r.PostFormValue("token")))):
			http.SetCookie(w, &http.Cookie{
				Name: cookieName, Value: digest(a.Token), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
				Secure: r.Header.Get("X-Forwarded-Proto") == "https",
			})
			http.Redirect(w, r, "/"+strings.TrimLeft(r.URL.RequestURI(), `/\`), http.StatusSeeOther)
		case err == nil && a.admits(cookie.Value), a.admits(digest(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			render(w, http.StatusUnauthorized, "login.html", struct {
				frame
				Refused bool
			}{frame{Title: "Sign in"}, r.Method == http.MethodPost})
		}
	})
}
