$if: ${values.alerts}
$then:
  apiVersion: monitoring.coreos.com/v1
  kind: PrometheusRule
  metadata:
    name: ${release.name}
  spec:
    groups:
      - name: hull
        rules:
          - alert: ReleaseDrifted
            expr: sum without (class) (hull_release_findings{class=~"cluster-drift|missing|added-by-hand"}) > 0
            for: 15m
            labels: {severity: warning}
            annotations:
              summary: "The release {{ $labels.release }} is not what was applied"
          - alert: DriftIsNotWatched
            expr: hull_watch_fresh == 0 or absent(hull_watch_fresh)
            for: 10m
            labels: {severity: warning}
            annotations:
              summary: hull watch is down, or cannot reach its cluster
