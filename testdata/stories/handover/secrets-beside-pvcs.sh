# A PVC does not move to a release that makes up a new password under another name. A Secret that stays behind is kept,
# and one that moves still outlives the PVC that stays behind.
. "$CASES/handover.bash"
pvc data >old/templates/data.yaml; secret '{{ .Release.Name }}-db' 'randAlphaNum 16' >old/templates/db.yaml
releases 'old, wait: false'; setup hull stack apply; remember pvc/data secret/old-db
cp old/templates/{data,db}.yaml new/templates; releases 'old, installed: false' 'new, wait: false'
! hull stack apply 2>said && grep -q 'a new password could lock the data' said || wrong "$(cat said)"
secret new-db '"given"' >new/templates/db.yaml
hull stack apply || wrong "the move is refused"
owns new pvc/data; kubectl get secret/old-db || wrong "the old password is lost"

settings third; remember secret/new-db
mv new/templates/db.yaml third/templates; rm new/templates/data.yaml; releases 'new, wait: false' third
hull stack apply || wrong "the Secret cannot move"
owns third secret/new-db
rm third/templates/db.yaml; setup hull stack apply
kubectl get secret/new-db || wrong "the Secret is deleted, though the PVC stays"
