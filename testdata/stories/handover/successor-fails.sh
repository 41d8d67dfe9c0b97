# A release stays installed until its successor has succeeded, and so does the release that it needs.
. "$CASES/handover.bash"
settings base; service door >old/templates/door.yaml
releases base 'old, needs: [base]'; setup hull stack apply; remember service/door
cp old/templates/door.yaml new/templates; failing new
releases 'base, installed: false' 'old, installed: false, needs: [base]' new
! hull stack apply || setup false the hook fails
owns old service/door
hull stack apply -l name=old -l name=base 2>said || wrong "$(cat said)"
grep -q 'old stays installed' said || wrong "nothing says why: $(cat said)"
owns old service/door; installed base || wrong "the release that old needs is gone"
rm new/templates/check.yaml
hull stack apply || wrong "the successor is refused"
owns new service/door
! installed old && ! installed base || wrong "the old releases are still there"
