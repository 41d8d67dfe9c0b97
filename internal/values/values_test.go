package values

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func parse(t *testing.T, text string) *document.Node {
	t.Helper()
	n, err := Parse("values.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestMerge(t *testing.T) {
	for _, tc := range []struct{ weak, strong, want, asDefaults string }{
		{"a: {b: 1, c: 2}", "a: {c: 3}", `{"a":{"b":1,"c":3}}`, `{"a":{"b":1,"c":3}}`},
		{"a: [1, 2]", "a: [null]", `{"a":[null]}`, `{"a":[null]}`},
		{"a: {b: 1}", "a: x", `{"a":"x"}`, `{"a":"x"}`},
		{"a: x", "a: {b: 1}", `{"a":{"b":1}}`, `{"a":{"b":1}}`},
		{"a: {b: 1}", "a: {}", `{"a":{"b":1}}`, `{"a":{"b":1}}`},
		{"{a: 1, b: null}", "a: null", `{"b":null}`, `{"b":null}`},
		{"", "a: {b: null}", `{"a":{}}`, `{"a":{"b":null}}`},
	} {
		weak, strong := parse(t, tc.weak), parse(t, tc.strong)
		if got := Merge(weak, strong).String(); got != tc.want {
			t.Errorf("Merge(%s, %s) = %s, want %s", weak, strong, got, tc.want)
		}
		if got := MergeDefaults(weak, strong).String(); got != tc.asDefaults {
			t.Errorf("MergeDefaults(%s, %s) = %s, want %s", weak, strong, got, tc.asDefaults)
		}
	}
}

func TestApply(t *testing.T) {
	for _, tc := range []struct{ base, flag, arg, want string }{
		{"", Set, "a.b=v=w", `{"a":{"b":"v=w"}}`},
		{"", Set, `a\.b/c=v\.`, `{"a.b/c":"v\\."}`},
		{"", Set, "a=", `{"a":""}`},
		{"a: [{b: 1, c: 2}, x]", Set, "a[0].b=v", `{"a":[{"b":"v","c":2},"x"]}`},
		{"a: [x]", Set, "a.2.b=v", `{"a":["x",null,{"b":"v"}]}`},
		{"", Set, "a[1][0]=v", `{"a":[null,["v"]]}`},
		{"", Set, "tcp.80=web", `{"tcp":{"80":"web"}}`},
		{"a: [x]", Set, "a[]=y,a[].b=z", `{"a":["x","y",{"b":"z"}]}`},
		{"a: [x, y]", Set, "a[0]=null", `{"a":[null,"y"]}`},
		{"{a: 1, b: 2, c: 3}", Set, "a=null,b=nil", `{"c":3}`},
		{"", Set, "a={true,false,True,yes}", `{"a":[true,false,"True","yes"]}`},
		{"", Set, "a={0,-7,1.5,9007199254740993}", `{"a":[0,-7,1.5,9007199254740993]}`},
		{"", Set, "a={1.20,0042,1e3,+1,-0,.5,NaN,+Inf,0x1}", `{"a":["1.20","0042","1e3","+1","-0",".5","NaN","+Inf","0x1"]}`},
		{"", Set, "a=123456789012345678901234", `{"a":"123456789012345678901234"}`},
		{"", Set, "a=1,b=2", `{"a":1,"b":2}`},
		{"", Set, "a=,b=2", `{"a":"","b":2}`},
		{"", Set, "a=x,y", `{"a":"x,y"}`},
		{"", Set, "a=x,y,b=2", `{"a":"x,y","b":2}`},
		{"", Set, "sel=k=v,l=w", `{"sel":"k=v,l=w"}`},
		{"", Set, `a=x\,b=2`, `{"a":"x,b=2"}`},
		{"", Set, "a=well, x=1", `{"a":"well, x=1"}`},
		{"", Set, "a={x,y},b={}", `{"a":["x","y"],"b":[]}`},
		{"", Set, `a={x\,y,k=v}`, `{"a":["x,y","k=v"]}`},
		{"", Set, "a={x,k=v}", `{"a":["x","k=v"]}`},
		{"", Set, `a={k:v},b={"x"}`, `{"a":"{k:v}","b":"{\"x\"}"}`},
		{"", SetString, "a[0]=1,b=2", `{"a":["1,b=2"]}`},
		{"", SetString, "a={x,y}", `{"a":"{x,y}"}`},
		{"", SetString, "a=null", `{"a":"null"}`},
		{"a: {b: 1, c: 2}", SetJSON, `a={"c":null,"d":[10000000,1.10]}`, `{"a":{"b":1,"d":[10000000,1.10]}}`},
	} {
		got, err := Own.Apply(parse(t, tc.base), []Override{{Flag: tc.flag, Arg: tc.arg}})
		if err != nil || got.String() != tc.want {
			t.Errorf("--%s %s = %s, %v; want %s", tc.flag, tc.arg, got, err, tc.want)
		}
	}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	for want, o := range map[string]Override{
		"--set takes KEY=VALUE":                      {Flag: Set, Arg: "hunter2"},
		"--set a..b: a key is empty":                 {Flag: Set, Arg: "a..b=hunter2"},
		"--set a[-1]: brackets hold":                 {Flag: Set, Arg: "a[-1]=hunter2"},
		"--set a[0]b: a dot must":                    {Flag: Set, Arg: "a[0]b=hunter2"},
		"--set a[65537]: a list index is at most":    {Flag: Set, Arg: "a[65537]=hunter2"},
		"nested deeper":                              {Flag: Set, Arg: strings.Repeat("a.", 600) + "a=hunter2"},
		"--set-json a: invalid JSON":                 {Flag: SetJSON, Arg: "a=hunter2"},
		"--set-json a: takes exactly one":            {Flag: SetJSON, Arg: "a=1 2"},
		"x.yaml:1: values must be a map of keys, no": {Flag: File, Arg: "x.yaml", Content: "hunter2"},
	} {
		if _, err := Own.Apply(nil, []Override{o}); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReadOrdersAndPlaces(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"prod.yaml": "\uFEFFa: 1\r\nb: {c: yes}\r\n---\r\ne: 1.10\r\n", "motd": "hi\r\n"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	overrides, err := Own.Read(Flags{
		SetJSON: []string{`j={"k":[1]}`}, SetFile: []string{"m=@motd"}, SetString: []string{"s=2"},
		Set: []string{"s=1,b.d=4", `l[0].x\.y=1`}, Files: []string{"prod.yaml", "-"},
	}, LocalFiles(strings.NewReader("a: 2")))
	if err != nil {
		t.Fatal(err)
	}
	got, err := Own.Apply(nil, overrides)
	if want := `{"a":2,"b":{"c":"yes","d":4},"e":1.10,"j":{"k":[1]},"l":[{"x.y":1}],"m":"hi\n","s":"2"}`; err != nil || got.String() != want {
		t.Fatalf("got %s, %v; want %s", got, err, want)
	}
	for key, want := range map[string]string{
		"a": "stdin:1", "b.c": "prod.yaml:2", "b.d": "--set b.d=4", "b": "--set b.d", "j.k[0]": `--set-json j={"k":[1]}`,
		"m": "--set-file m=@motd",
	} {
		if n, _ := Find(got, key); n.Position().String() != want {
			t.Errorf("%s stands at %s, want %s", key, n.Position(), want)
		}
	}
	if got, want := Own.Keys(overrides), []string{"a", "b.c", "b.d", "e", "j.k", `l.0.x\.y`, "m", "s"}; !slices.Equal(got, want) {
		t.Errorf("Keys = %q, want %q", got, want)
	}
	for _, bad := range []Flags{{Files: []string{"-", "-"}}, {Files: []string{"absent"}}, {SetFile: []string{"a"}}, {Set: []string{"=1"}}} {
		if _, err := Own.Read(bad, LocalFiles(strings.NewReader(""))); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}

func TestSetKeepsTextAsTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOfN(rapid.StringMatching(`[a-z.]{1,4}`), rapid.StringMatching(`[-+0-9e., :]{0,6}`), 1, 4).Draw(t, "values")
		var assignments []string
		for key, text := range want {
			assignments = append(assignments, Child("top", key)+"="+text)
		}
		got, err := Own.Apply(nil, []Override{{Flag: Set, Arg: strings.Join(assignments, ",")}})
		if err != nil || len(got.Get("top").Entries()) != len(want) {
			t.Fatalf("%q gave %s, %v", assignments, got, err)
		}
		for key, text := range want {
			if got.GetText("top", key) != text {
				t.Fatalf("%q gave %s", assignments, got)
			}
		}
	})
}

func FuzzSet(f *testing.F) {
	for _, seed := range []string{"a=1,b=2", `a\.b[2][]={x\,y,}`, "a={x,k=v},=", `a=\,\,b=`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		if joined := strings.Join(splitSet(arg), ","); joined != arg {
			t.Fatalf("splitting %q lost text: %q", arg, joined)
		}
		overrides := []Override{{Flag: Set, Arg: arg}}
		if got, err := Own.Apply(nil, overrides); err == nil && (!got.Is(document.Map) || len(Own.Keys(overrides)) == 0) {
			t.Fatalf("%q gave a %s and the keys %q", arg, got.Kind, Own.Keys(overrides))
		}
	})
}
