package control

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
)

//go:embed page
var pageFiles embed.FS

// page is the status page as one document, which loads nothing but its data.
type page struct{ html, policy string }

func newPage() page {
	style := pageText("style.css", "watch.css", "errortopic.css")
	// The scripts become one module, so each sees what those before it declare.
	script := pageText("text.js", "chart.js", "partitions.js", "actions.js", "blocked.js", "errortopic.js", "services.js", "schedule.js", "watch.js", "app.js")
	return page{
		html: strings.NewReplacer(
			"<style></style>", "<style>"+style+"</style>",
			"<script></script>", `<script type="module">`+script+"</script>",
		).Replace(pageText("index.html")),
		// Trusted types make the browser refuse to turn any string into markup.
		policy: "default-src 'none'; script-src " + sourceHash(script) + "; style-src " + sourceHash(style) +
			"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" +
			"; require-trusted-types-for 'script'; trusted-types 'none'",
	}
}

func pageText(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		data, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			panic(err) // the names are those of embedded files
		}
		text.Write(data)
	}
	// A browser hashes the text without the carriage returns of a Windows checkout.
	return strings.ReplaceAll(text.String(), "\r", "")
}

func sourceHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (p page) withStatus(status int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", p.policy)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, p.html)
	})
}
