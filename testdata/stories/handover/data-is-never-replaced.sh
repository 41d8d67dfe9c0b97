# Even --force-replace does not replace a PVC or a volume in order to move it.
. "$CASES/handover.bash"
volume() { echo "{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {storageClassName: $NS, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /$1}}}"; }
later kubectl delete pv "$NS" --wait=false
pvc data >old/templates/data.yaml; volume a >old/templates/volume.yaml
releases 'old, wait: false'; setup hull stack apply; remember pvc/data "pv/$NS"
releases 'old, installed: false' 'new, wait: false'
refused() { ! hull stack apply --force-replace && ! installed new || wrong "data is replaced"; owns old pvc/data; owns old "pv/$NS"; }
pvc data ReadWriteMany >new/templates/data.yaml; volume a >new/templates/volume.yaml; refused
pvc data >new/templates/data.yaml; volume b >new/templates/volume.yaml; refused
volume a >new/templates/volume.yaml
hull stack apply || wrong "the move is refused"
owns new pvc/data; owns new "pv/$NS"
