# A kept Secret has two passwords in one file. The same chart gets both back.
# One that renames a user, drops one, or gives two kept keys one password is refused, and the Secret stays as it is.
chart app
secret() { printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: users, annotations: {helm.sh/resource-policy: keep}}\nstringData: {users: "%s", a: "%s", b: "%s"}\n' "$@" | sed 's/DRAW/{{ randAlphaNum 16 }}/g' >app/templates/users.yaml; }
data() { kubectl get secret/users -o 'jsonpath={.data}'; }
secret 'ann=DRAW\nbob=DRAW\n' DRAW DRAW
setup hull install ./app; kept=$(data); setup hull uninstall app
hull install ./app && [ "$(data)" = "$kept" ] || wrong "the same chart does not get its passwords back"
setup hull uninstall app
refused() { secret "$@"; ! hull install ./app 2>log && grep -q Secret/users log && [ "$(data)" = "$kept" ] || wrong "$1 $2: $(cat log)"; }
refused 'ann=DRAW\neve=DRAW\n' DRAW DRAW
refused 'ann=DRAW\n' DRAW DRAW
refused 'ann=DRAW\nbob=DRAW\n' '{{ $p := randAlphaNum 16 }}{{ $p }}' '{{ $p }}'
