package helmfile

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func TestStateFlags(t *testing.T) {
	for _, c := range []struct{ set, setString, want, warning string }{
		{
			set:  "a=True,b=FALSE,c=Null,d=0,e=-12,f=007,g=1.5",
			want: `{a: true, b: false, c: null, d: 0, e: -12, f: "007", g: "1.5"}`,
		},
		{set: "a=", want: `{a: ""}`},
		{set: `a.b\.c=x=y,l[1]=[p]`, want: `{a: {b.c: x=y}, l: [null, "[p]"]}`},
		{set: "l[1].a=1,l[0].a=0,l[2]=x", want: "{l: [{a: 0}, {a: 1}, x]}"},
		{set: "l[0].a=0,l[1].a=1", want: "{l: [{a: 0}]}", warning: "l[1].a: hull drops this value"},
		{setString: `tag=1.20,on=true,both="a,b"`, want: `{tag: "1.20", "on": "true", both: '"a,b"'}`},
		{setString: "hosts=a,b", want: "{hosts: a}", warning: "a part that is not KEY=TEXT"},
		{set: "a=1,m.b=null", setString: "a=2,m.b=3", want: `{a: 1, m: {b: "3"}}`},
	} {
		warnings := ""
		got, err := stateFlags(strings.Fields(c.set), strings.Fields(c.setString), func(text string) { warnings += text })
		if err != nil {
			t.Fatal(err)
		}
		text, _ := toYAML(got)
		if !document.Equal(parseYAML(t, text), parseYAML(t, c.want)) {
			t.Errorf("%+v gives %s", c, text)
		}
		if !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("%+v warns %q", c, warnings)
		}
	}
}

func TestStateFlagsOnWhichHelmfilePanics(t *testing.T) {
	for arg, want := range map[string]string{
		"a=1,hunter2":     "one has no =",
		"=hunter2":        "a value with no key",
		"a=1,a.b=hunter2": "another type",
		"a=1,a[0]=1":      "another type",
		"a[-1]=hunter2":   "an index is between",
		"a[99999999]=1":   "an index is between",
	} {
		_, err := stateFlags([]string{arg}, nil, func(string) {})
		checkError(t, err, want)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error %q quotes a value", err)
		}
	}
}
