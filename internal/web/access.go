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
	// Token is required for everything but the probes. An empty one lets everyone in.
	Token string
	// Loopback says that the server listens only on a loopback address.
	Loopback bool
}

// IsLoopback reports whether a host's name or address can be reached only from this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// withHostCheck guards against DNS rebinding, in which a web site points its own name at loopback to read the page.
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

// digest is what the cookie holds in place of the token.
func digest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(cookieName+token))) }

// matches compares a digest with the token's, in constant time.
func (a Access) matches(digested string) bool {
	return subtle.ConstantTimeCompare([]byte(digested), []byte(digest(a.Token))) == 1
}

// withToken requires the token, either as a bearer token or in a cookie. Without one it shows a sign-in form in
// place of the page, so that the token never has to be in a link.
func (a Access) withToken(next http.Handler) http.Handler {
	if a.Token == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 4<<10)
		isSignIn := r.Method == http.MethodPost
		formToken := ""
		if isSignIn {
			formToken = strings.TrimSpace(r.PostFormValue("token"))
		}
		switch {
		case isSignIn && a.matches(digest(formToken)):
			a.signIn(w, r)
		case a.isAuthorized(r):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			render(w, http.StatusUnauthorized, "login.html", loginPage{frame: frame{Title: "Sign in"}, Refused: isSignIn})
		}
	})
}

type loginPage struct {
	frame
	// Refused says that a wrong token was just sent.
	Refused bool
}

func (a Access) isAuthorized(r *http.Request) bool {
	cookie, err := r.Cookie(cookieName)
	if err == nil && a.matches(cookie.Value) {
		return true
	}
	return a.matches(digest(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
}

// signIn sets the cookie, and sends the browser back to the page that it asked for.
func (a Access) signIn(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: digest(a.Token), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.Header.Get("X-Forwarded-Proto") == "https",
	})
	// Leave only one leading slash, because a browser reads //host and /\host as another site.
	http.Redirect(w, r, "/"+strings.TrimLeft(r.URL.RequestURI(), `/\`), http.StatusSeeOther)
}
