package mask

import "testing"

func TestLog(t *testing.T) {
	ofPod := parse(t, `{`+secret+`, metadata: {name: other}, stringData: {word: banana, part: Xy7-part, pem: "first-line-of-a-long-key\nsecond-line-of-a-long-key", short: "Ab1x9\r\nCd2 y8"}}`)
	var m Masker
	m.LearnTexts("Xy7-part-and-the-rest")
	for log, want := range map[string]string{
		"login with banana failed":                 "login with *** failed",
		"INFO Ab1x9\nINFO Cd2 y8":                  "INFO ***\nINFO ***",
		"bananas are no secret":                    "bananas are no secret",
		"key Xy7-part-and-the-rest is wrong":       "key *** is wrong",
		"second-line-of-a-long-key\nis no key":     "***\nis no key",
		"settings:\n  password: unheard-of-77\nok": "settings:\n  password: ***\nok",
		"FATAL: password authentication failed":    "FATAL: password authentication failed",
	} {
		if got := m.Log(log, ofPod); got != want {
			t.Errorf("%q became %q, want %q", log, got, want)
		}
	}
	if got := m.Text("a banana"); got != "a banana" {
		t.Errorf("the pod's Secrets stay with the masker: %q", got)
	}
}
