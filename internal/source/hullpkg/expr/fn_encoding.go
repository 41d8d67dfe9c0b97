package expr

import (
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"strings"

	"hull.dev/hull/internal/data/document"
)

func encodingFunctions() []function {
	return []function{
		{names: "b64enc b64encode", takes: "text", run: viaSprig("b64enc")},
		{names: "b64dec b64decode", takes: "text", run: decoding(base64.StdEncoding.DecodeString)},
		{names: "b32enc", takes: "text", run: viaSprig("b32enc")},
		{names: "b32dec", takes: "text", run: decoding(base32.StdEncoding.DecodeString)},
		{names: "urlquery urlqueryescape", takes: "text", run: func(c call) (*document.Node, error) {
			return document.NewString(url.QueryEscape(c.text(0))), nil
		}},
		{names: "urlParse", takes: "text", run: checked(spendOnText, explained(urlParse, "the subject is not a valid URL"))},
		{names: "urlJoin", takes: "map", run: explained(urlJoin, "the userinfo is not valid in a URL")},
	}
}

// decoding replaces Sprig's decoders, which return the text of an error as if it were the result.
// See base64decode in https://github.com/Masterminds/sprig/blob/v3.3.0/strings.go.
func decoding(decode func(string) ([]byte, error)) body {
	return func(c call) (*document.Node, error) {
		data, err := decode(c.text(0))
		return document.NewString(string(data)), err
	}
}

func urlParse(c call) (*document.Node, error) {
	parts, err := callSprig("urlParse", c.text(0))
	if err != nil {
		return nil, err
	}
	address := url.URL{Host: parts.GetText("host")}
	return parts.With("port", document.NewString(address.Port())), nil
}

func urlJoin(c call) (*document.Node, error) {
	parts := map[string]any{}
	for _, f := range c.args[0].Fields {
		if !f.Value.IsScalar() {
			return nil, fmt.Errorf("each part %w", mustBe("text", f.Value))
		}
		parts[f.Key] = f.Value.Text
	}
	if given := c.args[0].GetText; given("host") == "" {
		parts["host"] = strings.TrimSuffix(net.JoinHostPort(given("hostname"), given("port")), ":")
	}
	return callSprig("urlJoin", parts)
}
