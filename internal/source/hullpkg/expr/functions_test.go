package expr

import "testing"

// The examples in docs/reference/functions.md are tests too, so these tables lean toward the edges.

func TestLogic(t *testing.T) {
	checkWithValues(t, `
		list (default 0 a) (default false a) (default list() a) (default 'no' a) => ["a","a","a","no"]
		'0' | required => "0"
		0 | required => error: missing or empty
		'' | required 'name it' => error: name it
		fail too many 3 => error: too many 3
		coalesce 0 '' => null
		coalesce 0 no (fail x) => "no"
		ternary 0 (fail x) b => "b"
		list (eq 1 1.0) (ne a a) (lt 1 1) (le 1 1) (gt b a) (ge 1 2) => [true,false,false,true,true,false]
		list (and 1 a) (and 0 (fail x)) (or 0 '') (not no) (empty no) => [true,false,false,true,false]
		'' | omitempty => omitted
		'' | omitempty | upper | quote => omitted
		'' | omitempty | default a => "a"
		'' | default ('' | omitempty) => omitted
		list ('' | omitempty) 1 | append (0 | omitempty) => [1]
		dict a 1 | set a (0 | omitempty) => {}
	`)
}

func TestCaseAndText(t *testing.T) {
	checkWithValues(t, `
		list (lower ÄB) (title 'ab cd') (kebabcase maxIdle) (upper null) (upper true) => ["äb","Ab Cd","max-idle","","TRUE"]
		list (camelcase openingHours) (camelcase 'Opening hours') (camelcase '') => ["openingHours","openingHours",""]
		list (initials 'émile zola') (nospace 'é b') (untitle 'Émile Z') => ["éz","éb","émile z"]
		list (trunc abc -1) (trunc abc 9) (trunc abc '2') (trunc aéb 2) => ["","abc","ab","a"]
		list (substr abc -1 2) (substr abc 1 9) (substr abc 7 9) (substr éaé 1 4) => ["ab","bc","","a"]
		substr abc 2 1 => error: after the end
		list (trimSuffix a- -) (hasPrefix ab a) (hasSuffix ab a) (indent "a\nb" 2) => ["a",true,false,"  a\n  b"]
		wrapWith aéééb 2 / => "aé/é/é/b"
		wrapWith 'ab cd' 2 '' => "ab\ncd"
		list (split '' ,) (split ab '') (splitn a.b . 0) (splitn a.b . -1) => [[""],["a","b"],[],["a","b"]]
		cat a null values.tag => "a  1.10"
		repeat a -1 => error: negative
		indent a -1 => error: negative
		upper values.ports => error: upper: the subject must be text, not a list
		trunc a 1.5 => error: argument 1 after the subject must be a whole number
		values.labels | quote => error: quote: the subject must be text, not a map
	`)
}

func TestPrintf(t *testing.T) {
	checkWithValues(t, `
		sprintf '%v %s %q %t %s|' 1 values.tag a true null => "1 1.10 \"a\" true |"
		printf '%d %5.2f %x %x %c %-3d|%%' '7' 2 255 hi 65 1.0 => "7  2.00 ff 6869 A 1  |%"
		printf '%[2]s %[1]s %s' a b => "b a b"
		printf '%d' 99999999999999999999 => "99999999999999999999"
		printf '%s' => error: more verbs
		printf '%s' a b => error: no verb for argument 2
		printf '%d' 1.5 => error: whole number
		printf '%d' a => error: must be a number
		printf '%t' 1 => error: must be a boolean
		printf '100%' => error: unfinished verb
		printf '%1-d' 1 => error: unfinished verb
		printf '%*d' 1 1 => error: unfinished verb
	`)
}

func TestRegexFunctions(t *testing.T) {
	checkWithValues(t, `
		list (regexFind a b) (regexFindAll a b) (regexFindAll aaa a 2) (regexSplit a.b.c '\.' 2) => ["",[],["a","a"],["a","b.c"]]
		'ab' | mustRegexReplaceAll '(a)(b)' '${2}$1' => "ba"
		regexMatch a '(' => error: invalid regular expression: missing closing )
		regexReplaceAll a '[' b => error: invalid regular expression
	`)
}

func TestNumbersAndRanges(t *testing.T) {
	checkWithValues(t, `
		list (add 9007199254740993 2) (sub 9007199254740993 2) (mod 9007199254740993 10) => [9007199254740995,9007199254740991,3]
		mul 9223372036854775807 2 => 18446744073709551614
		list (max 9007199254740992 9007199254740993) (min 1 -2 '0.5') (biggest 1.0) => [9007199254740993,-2,1]
		list (addf 1.5 1.5) (subf 1 0.9) (mulf 1.1 3) (divf 1 3) (div 100 5 4) (sub 9 1 2) => [3,0.1,3.3,0.3333333333333333,5,6]
		list (add '010' values.hex) (add '1e3') (add '.5' '+1.') (add '010.5') (mod 5.5 2) => [38,1000,1.5,10.5,1.5]
		list (mul 1000000000000 1000000000000) (div 1 10000000) => [1000000000000000000000000,0.0000001]
		list (ceil -1.5) (ceil 1.1) (floor 2) (round 2.5) (round -2.4) (round -2.5) (round 1250 -2) => [-1,2,2,3,-2,-3,1300]
		add null 1 => error: add: the subject must be a number, not null
		add 1 true => error: not a boolean
		add 1 '1/2' => error: must be a number
		add values.endless => error: finite
		div 1 0 => error: division by zero
		mod 1 0.0 => error: division by zero
		list (until 0) (until -2) (untilStep 0 5 2) (untilStep 0 5 -1) (untilStep 0 5 0) => [[],[0,-1],[0,2,4],[],[]]
		list (seq 3) (seq 2 2) (seq 3 1) (seq 1 2 6) (seq 5 -2 1) (seq 5 1 1) => [[1,2,3],[2],[3,2,1],[1,3,5],[5,3,1],[]]
		seq 9223372036854775806 9223372036854775807 => [9223372036854775806,9223372036854775807]
	`)
}

func TestListsAndMaps(t *testing.T) {
	checkWithValues(t, `
		list (first list()) (last list()) (rest list()) (initial list()) (mustInitial values.ports) => [null,null,[],[],[443,80]]
		list (slice values.ports) (slice values.ports 3) (slice list() 1) => [[443,80,80],[],[]]
		list (values.ports | slice 0 1 | append 1) (values.ports | reverse) values.ports => [[443,1],[80,80,443],[443,80,80]]
		tuple 1 1.0 '1' (list 1) (list 1) | uniq => [1,"1",[1]]
		list no 0 null false | compact => ["no"]
		list '10' 9 1.5 | sortNumeric => [1.5,9,"10"]
		list (join null) (join (list 1 null a) '') (len null) (len é) (has null 1) (has values.labels app) (has values.ports '80') => ["","1a",0,2,false,true,false]
		slice values.ports 1 4 => error: between 0 and 3
		chunk values.ports 0 => error: at least 1
		first a => error: must be a list, not a string
		pluck values.ports a => error: each item must be a map
		join values.users => error: each item must be text
		sortAlpha values.users => error: each item must be text
		sortNumeric values.users => error: each item must be a number
		has a a => error: a list or a map
		len 5 => error: not a number
		dict 1 a 1 b => {"1":"b"}
		dict values.ports a => error: each key must be text
		list (get null a) (get values.labels x) (dig null a b) (values | dig labels app x) (values | dig nothing a x) => [null,null,"b","till","x"]
		values | dig name a x => error: the value under key 1 must be a map
		keys null => error: must be a map, not null
		list (values.users.0 | unset uid x) (values.users.0 | pickv uid x) values.users.0 => [{"name":"ada"},{"uid":7},{"name":"ada","uid":7}]
		dict a (dict x 1 y false) | merge '{"a":{"x":2,"y":2,"z":2}}' '{"a":{"z":3},"b":3}' => {"a":{"x":1,"y":2,"z":2},"b":3}
		dict a (dict x 1 y 1) b (list 1) | mergeOverwrite '{"a":{"x":false},"b":[]}' null => {"a":{"x":false,"y":1},"b":[]}
		merge null null => {}
		merge dict() '[1]' => error: must be a map, not a list
		merge dict() x => error: must be a map or JSON text
	`)
}

func TestTypesAndSerialising(t *testing.T) {
	checkWithValues(t, `
		list (int -1.9) (int64 '12') (toInt null) (toInt true) (float64 false) (toString null) (toBool a) => [-1,12,0,1,0,"",true]
		list (kindOf null) (kindOf true) (kindOf values.hex) (typeOf 1.0) (kindOf a) (kindOf dict()) (typeIs 1 int) => ["invalid","bool","int","float64","string","map",true]
		toInt abc => error: must be a number
		list (toYAML null) (toYaml yes) (toYaml dict()) (mustToJson values.users.0) => ["null","\"yes\"","{}","{\"name\":\"ada\",\"uid\":7}"]
		list (fromYaml '') (fromYamlArray '') (fromJson '9007199254740993') => [null,[],9007199254740993]
		fromYaml "a\n---\nb" => error: several documents
		fromYaml "a: 1\nb: [" => error: line 2 of the text: invalid YAML
		fromJson '1 2' => error: exactly one value
		fromJson '{"a":1,"a":2}' => error: repeats a key
	`)
}

func TestEncodingPathsAndVersions(t *testing.T) {
	checkWithValues(t, `
		list (b64encode é | b64decode) (b32enc till) (urlqueryescape a/b) => ["é","ORUWY3A=","a%2Fb"]
		b64dec '!' => error: illegal base64
		b32dec '!' => error: illegal base32
		urlParse 'https://u:p@h:1/a?q=1#f' => {"fragment":"f","host":"h:1","hostname":"h","opaque":"","path":"/a","port":"1","query":"q=1","scheme":"https","userinfo":"u:p"}
		urlParse 'https://u:p@[::1]:1/a?q=1#f' | urlJoin => "https://u:p@[::1]:1/a?q=1#f"
		urlParse 'mailto:a@b' | urlJoin => "mailto:a@b"
		urlParse ':' => error: not a valid URL
		list (base a/b.c) (dir a/b.c) (osDir a/b) (osExt a.b) (osClean a/.) (osIsAbs a) => ["b.c","a","a",".b","a",false]
		list (semver v1.2.3-rc.1+b) (semver values.tag) (semverCompare 1.2.3 ^2) => ["1.2.3-rc.1+b","1.10.0",false]
		semverCompare '>=1' 1.2.3 => error: the subject is not a semantic version
		semverCompare 1.2.3 soon => error: the constraint is not valid
	`)
}

func TestTimeAndDigests(t *testing.T) {
	checkWithValues(t, `
		'2025-03-09T01:30:00+02:00' | date '2006-01-02 15:04' => "2025-03-08 23:30"
		'2025-03-09' | mustDate '%F %T %s' => "2025-03-09 00:00:00 1741478400"
		'2025-03-09' | htmlDateInZone America/New_York => "2025-03-08"
		'09/Mar/2025 14:05 +0100' | toDate '%d/%b/%Y %H:%M %z' => "2025-03-09T14:05:00+01:00"
		date soon '2006' => error: must be a time
		date 2025-03-09 '%!' => error: unknown or unfinished
		dateInZone 2025-03-09 '2006' Mars/Base => error: zone is unknown
		dateModify 2025-03-09 1d => error: the duration
		toDate x '2006' => error: does not fit
		list (md5sum abc) (sha1sum abc) => ["900150983cd24fb0d6963f7d28e17f72","a9993e364706816aba3e25717850c26c9cd0d89d"]
		list (sha256sum abc | trunc 8) (sha512sum abc | trunc 8) => ["ba7816bf","ddaf35a1"]
		'what do ya want for nothing?' | hmacSha256 Jefe => "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	`)
}

func TestHostFunctions(t *testing.T) {
	scope, host := newTestScope(t, testValues)
	host.files = map[string]string{"a/x.txt": "\uFEFF1\r\n\r\n2", "a/b/x.txt": "deep", "a/b/y.bin": "\xff", "top": ""}
	checkTable(t, scope.With("$item", parseYAML(t, "7")), `
		include item => "7"
		include nowhere => error: no such partial
		include endless => error: limit of 16
		lookup v1 Pod null '' => {"asked":["v1","Pod","",""]}
		list (Files.Get ./a/b/../b/x.txt) (Files.Get absent) (Files.Lines absent) (Files.Lines a/x.txt) => ["deep","",[],["1","","2"]]
		Files.Get a/b/y.bin | b64enc => "/w=="
		list (Files.Glob a/* | keys) (Files.Glob a/**/*.txt | keys) (Files.Glob a) => [["a/x.txt"],["a/b/x.txt","a/x.txt"],{}]
		list (Files.AsSecrets a/b/) (Files.AsConfig top) (Files.AsConfig null) => [{"x.txt":"ZGVlcA==","y.bin":"/w=="},{"top":""},{}]
		Files.AsConfig a/** => error: same base name
		Files.Get a/../../x => error: inside the package
		Files.Lines /top => error: inside the package
		Files.Glob ../* => error: inside the package
		Files.Glob '[' => error: not valid
		env A => error: not opted in
		expandenv plain => error: not opted in
	`)
	host.env = map[string]string{"A": "1"}
	checkTable(t, scope, `list (env A) (env B) (expandenv '$A-${A}-$B') => ["1","","1-1-"]`)
}
