# Alerts for Prometheus. Name this file under `rule_files` in prometheus.yml.
groups:
  - name: diffestd
    rules:
      # A parameter that was always this node's own, such as a calibration offset, never fires.
      - alert: LeftItsGroup
        expr: >
          diffestd_verdict{verdict="differs"} == 1
          and ignoring (verdict) max_over_time(diffestd_verdict{verdict="shared"}[7d]) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }}: {{ $labels.parameter }} of {{ $labels.model }}
            {{ $labels.member }} no longer matches any other node
          description: Run `diffestctl why {{ $labels.model }}` on that node to see by how much.

      - alert: NodeUnhealthy
        expr: diffestd_healthy == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} reports a problem"
          description: Run `diffestctl status` on that node.
