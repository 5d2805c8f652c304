# Alerts for Prometheus. Name this file under `rule_files` in prometheus.yml.
# Every node reports the whole fleet's alerts, so the rules merge the copies. diffestd has already
# waited until it was sure, so they do not wait again.
groups:
  - name: diffestd
    rules:
      - alert: UnitNeedsAVisit
        expr: >
          max by (node, model, member, kind) (diffestd_alert{kind!~"down|starved|unhealthy"}) == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }}: {{ $labels.model }} {{ $labels.member }} is {{ $labels.kind }}"
          description: Run `diffestctl alerts` on any node to see by how much and since when.

      - alert: NodeDown
        expr: max by (node) (diffestd_alert{kind="down"}) == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.node }} is not heard by the fleet"
          description: Run `diffestctl alerts` on another node to see who went with it.

      - alert: NodeUnhealthy
        expr: max by (node, model, kind) (diffestd_alert{kind=~"starved|unhealthy"}) == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} is {{ $labels.kind }}"
          description: Run `diffestctl status` on that node.

      # A lone node, or the hub that Prometheus scrapes, has nobody to report it.
      - alert: NodeNotScraped
        expr: up{job="diffestd"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus"
          description: Its alerts, and perhaps the whole fleet's, are not getting through.
