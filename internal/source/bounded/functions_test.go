package bounded

import (
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

func TestFunctionsGiveWhatSprigGives(t *testing.T) {
	const text = `{{ until 3 }} {{ until -3 }} {{ until 0 }} {{ untilStep 9 0 -4 }} {{ untilStep 100000 0 1 }} {{ untilStep 0 9 0 }}
		{{ seq }} {{ seq 3 }} {{ seq -1 }} {{ seq 2 2 }} {{ seq 4 2 }} {{ seq 0 2 5 }} {{ seq 100000 1 0 }}
		{{ repeat 2 "ab" }} {{ indent 2 "a\nb" }} {{ nindent 0 "a" }} {{ randAlpha 5 | len }} {{ randBytes 3 | len }}`
	execute := func(own template.FuncMap) string {
		var out strings.Builder
		if err := template.Must(template.New("").Funcs(sprig.TxtFuncMap()).Funcs(own).Parse(text)).Execute(&out, nil); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	if got, want := execute(CheckArguments(Functions())), execute(nil); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
