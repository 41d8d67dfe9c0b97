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
sed -i 's/{{ $p }}"}/{{ randAlphaNum 16 }}"}/; s/ a: / renamed: /' app/templates/users.yaml
! hull install ./app 2>log && grep -q 'new key renamed' log || wrong "a renamed key gets a new password: $(cat log)"
# A salted hash beside a password differs in each render, and is no reason to refuse.
setup kubectl delete secret users
secret '{{ $p := randAlphaNum 16 }}ann={{ $p }}\nhash={{ bcrypt $p }}' x y
ann() { kubectl get secret/users -o 'jsonpath={.data.users}' | base64 -d | grep ann=; }
setup hull install ./app; kept=$(ann); setup hull uninstall app
hull install ./app && [ "$(ann)" = "$kept" ] || wrong "a password beside its hash is not reused"
