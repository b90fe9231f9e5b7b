# Prometheus rules. Each expression ends in its threshold, and each alert has a runbook entry.
groups:
  - name: geomcp
    rules:
      - alert: GeomcpProcessDown
        expr: up{job=~"geomcp.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."
          runbook_url: docs/runbook.md#geomcpprocessdown

      - alert: GeomcpCallsFailing
        expr: |
          sum by (namespace) (rate(mcp_server_operation_duration_seconds_count{job=~"geomcp.*", error_type=~"-32603|-31408|-31503"}[5m]))
          / sum by (namespace) (rate(mcp_server_operation_duration_seconds_count{job=~"geomcp.*"}[5m]))
          > 0.02
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail through no fault of their clients."
          runbook_url: docs/runbook.md#geomcpcallsfailing

      - alert: GeomcpQueriesSlow
        expr: |
          histogram_quantile(0.95, sum by (namespace, gen_ai_tool_name, le) (
            rate(mcp_server_operation_duration_seconds_bucket{job=~"geomcp.*", gen_ai_tool_name=~"fetch|search|dashboard_stats"}[5m])))
          > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One {{ $labels.gen_ai_tool_name }} in twenty takes over {{ $value | humanizeDuration }}."
          runbook_url: docs/runbook.md#geomcpqueriesslow

      - alert: GeomcpRefusingRequests
        expr: sum by (namespace) (rate(geomcp_refusals_total{job=~"geomcp.*", http_response_status_code="503"}[5m])) > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Edges answer {{ $value | humanize }} requests a second with 503."
          runbook_url: docs/runbook.md#geomcprefusingrequests

      - alert: GeomcpQueueBacklog
        expr: max by (namespace, geomcp_toolset) (geomcp_queue_calls{job=~"geomcp.*", state="waiting"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} calls of {{ $labels.geomcp_toolset }} wait for a worker."
          runbook_url: docs/runbook.md#geomcpqueuebacklog

      - alert: GeomcpCallsRedelivered
        expr: sum by (namespace, geomcp_toolset) (rate(geomcp_worker_redeliveries_total{job=~"geomcp.*"}[5m])) > 0.02
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "Calls of {{ $labels.geomcp_toolset }} keep moving between workers."
          runbook_url: docs/runbook.md#geomcpcallsredelivered

      - alert: GeomcpEventLogFilling
        expr: max by (namespace) (geomcp_log_utilization_ratio{job=~"geomcp.*"}) > 0.75
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The event log is {{ $value | humanizePercentage }} full; at 90% durable calls are refused."
          runbook_url: docs/runbook.md#geomcpeventlogfilling

      - alert: GeomcpNatsUnreachable
        expr: geomcp_nats_connected{job=~"geomcp.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no connection to NATS."
          runbook_url: docs/runbook.md#geomcpnatsunreachable

      - alert: GeomcpPostgresUnreachable
        expr: sum by (namespace) (rate(db_client_connection_wait_time_seconds_count{job=~"geomcp.*", error_type="unavailable"}[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Connections to Postgres fail.
          runbook_url: docs/runbook.md#geomcppostgresunreachable

      - alert: GeomcpPoolExhausted
        expr: |
          histogram_quantile(0.95, sum by (namespace, db_client_connection_pool_name, le) (
            rate(db_client_connection_wait_time_seconds_bucket{job=~"geomcp.*", error_type!="unavailable"}[5m])))
          > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One query in twenty waits over {{ $value | humanizeDuration }} for a {{ $labels.db_client_connection_pool_name }} connection."
          runbook_url: docs/runbook.md#geomcppoolexhausted
