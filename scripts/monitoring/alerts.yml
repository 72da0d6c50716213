# Prometheus rules for the metrics of `zkadmin check --prometheus`, run about once a minute.
groups:
  - name: zkadmin
    rules:
      - alert: KafkaClientsFailing
        expr: zkadmin_finding{severity="critical", id!~"missing-broker|silent-broker|unreadable-znode|topic-id-lost|failed-log-dir|disk-full|stale-metadata|notices-piling-up|zookeeper-split"} > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.id }} ({{ $value }}) at {{ $labels.source }}; zkadmin check says how to fix it"

      # Clients still work, and may fail as soon as the controller changes.
      - alert: KafkaControllerAtRisk
        expr: zkadmin_finding{severity="critical", id=~"unreadable-znode|topic-id-lost"} > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.id }} ({{ $value }}) at {{ $labels.source }}; do not restart the controller, and run zkadmin check"

      # `check` itself waits for a difference to pass.
      - alert: KafkaMetadataStale
        expr: zkadmin_finding{id="stale-metadata"} > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} brokers at {{ $labels.source }} tell clients what ZooKeeper does not hold; zkadmin check gives the command that brings a new controller"

      - alert: KafkaNoticesPilingUp
        expr: zkadmin_finding{severity="critical", id="notices-piling-up"} > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} notices at {{ $labels.source }} may be more than brokers can list; restart none, and run zkadmin check"

      # At once: the next check may reach another server, and see nothing wrong with its cluster.
      - alert: ZooKeeperSplit
        expr: zkadmin_finding{id="zookeeper-split"} > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.source }} names {{ $value }} separate ZooKeepers; restart no broker, and run zkadmin check"

      # Long enough for a server to restart.
      - alert: ZooKeeperServerDown
        expr: zkadmin_finding{id="zookeeper-down"} > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} ZooKeeper servers of {{ $labels.source }} do not serve; zkadmin check names them"

      # Long enough for a broker to restart.
      - alert: KafkaBrokerMissing
        expr: zkadmin_broker_up == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "Broker {{ $labels.broker }} at {{ $labels.source }} has replicas and is not registered; run zkadmin check before you replace it"

      # Longer than a crashed broker stays registered, or a stopping one takes to close its logs.
      - alert: KafkaBrokerSilent
        expr: zkadmin_finding{id="silent-broker"} > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} brokers at {{ $labels.source }} are registered and do not answer; zkadmin check names them"

      # The next four need the brokers' answers: on a secured cluster, give `check` a --command-config.
      - alert: KafkaDiskFailed
        expr: zkadmin_log_dir_failed == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.path }} of broker {{ $labels.broker }} at {{ $labels.source }} has failed; run zkadmin check before you replace it"

      - alert: KafkaDiskFull
        expr: zkadmin_finding{severity="critical", id="disk-full"} > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} disks at {{ $labels.source }} are at least 95% full; zkadmin check names them"

      - alert: KafkaDiskFillingUp
        expr: >
          predict_linear(zkadmin_log_dir_usable_bytes[1h], 4 * 3600) < 0
          and zkadmin_log_dir_usable_bytes < 0.4 * zkadmin_log_dir_total_bytes
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "At this rate {{ $labels.path }} of broker {{ $labels.broker }} at {{ $labels.source }} is full in 4 hours"

      - alert: KafkaDiskNotWatched
        expr: zkadmin_broker_disk_watched == 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Nothing tells when the disks of broker {{ $labels.broker }} at {{ $labels.source }} fill up; before Kafka 3.3, give zkadmin check a --capacity"

      # Long enough for a restarted broker to catch up and get its leaders back.
      - alert: KafkaNeedsAttention
        expr: zkadmin_finding{severity="warning", id!~"load-skew|zookeeper-down"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.id }} ({{ $value }}) at {{ $labels.source }}; zkadmin check says how to fix it"

      # Traffic comes in bursts, and only a lasting skew is worth copying for.
      - alert: KafkaLoadUneven
        expr: zkadmin_finding{id="load-skew"} > 0
        for: 6h
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} brokers at {{ $labels.source }} are far from their share of the load; zkadmin check gives the command that evens it"

      - alert: ZkadminCannotTell
        expr: zkadmin_check_status == 3
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The cluster at {{ $labels.source }}, or one of its brokers, cannot be read; zkadmin check says why"

      - alert: ZkadminCheckStale
        expr: time() - zkadmin_check_timestamp_seconds > 900 or absent(zkadmin_check_timestamp_seconds)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "zkadmin check has stopped writing metrics"
