# Every web process reports the same totals, so these take the max over instances, never the sum.
# docs/operator/runbook.md says what to do for each.
groups:
  - name: varco
    rules:
      - alert: VarcoDown
        expr: absent(up{job="varco"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Varco or its database does not answer

      - alert: VarcoNoWorker
        expr: |
          time() - max by (duty) (varco_heartbeat_timestamp_seconds{duty=~"submit|poll|notify|monitor"}) > 120
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.duty }} job has not run for 2 minutes

      # A job that has never run has no heartbeat to grow old.
      - alert: VarcoWorkerNeverRan
        expr: |
          count(max by (duty) (varco_heartbeat_timestamp_seconds{duty=~"submit|poll|notify|monitor"})) < 4
          or (absent(varco_heartbeat_timestamp_seconds) and on () varco_queue_depth)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A worker or the monitor has never been started

      - alert: VarcoQueueBacklog
        expr: max by (queue) (varco_queue_depth) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1,000 items have waited in {{ $labels.queue }} for 5 minutes

      - alert: VarcoManyFailures
        expr: sum(max by (queue, kind) (increase(varco_failures_total[10m]))) > 50
        labels: {severity: warning}
        annotations:
          summary: Over 50 failures in 10 minutes

      - alert: VarcoSlowHandler
        expr: |
          histogram_quantile(0.95, max by (queue, le) (rate(varco_handler_seconds_bucket[5m]))) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The p95 handler time of {{ $labels.queue }} is over 5 s

      - alert: VarcoChannelPaused
        expr: max by (channel) (varco_channel_paused) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Channel {{ $labels.channel }} is paused

      - alert: VarcoChannelUnanswered
        expr: max by (channel) (varco_channel_unanswered) == 1
        labels: {severity: critical}
        annotations:
          summary: Nothing has come back from SdI on channel {{ $labels.channel }} for hours

      # Only a warning, since anyone can write SdI's subject on a certificate.
      - alert: VarcoCallbackRefusesSdI
        expr: max(increase(varco_callback_refusals_total{kind="sdi_certificate"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: The callback has refused a certificate with SdI's subject

      - alert: VarcoInvoicesNeedAttention
        expr: max by (attention) (varco_invoices_needing_attention) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Invoices need a person ({{ $labels.attention }})

      - alert: VarcoReceivedUnread
        expr: max(varco_received_unread_oldest_age_seconds) > 900
        labels: {severity: critical}
        annotations:
          summary: A supplier's invoice has been unread for 15 minutes

      - alert: VarcoReceivedUnassigned
        expr: max(varco_received_unassigned) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Suppliers' invoices wait for a company

      - alert: VarcoReceivedUnreadable
        expr: max(varco_received_unreadable) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Suppliers' files cannot be read

      - alert: VarcoMailsStuck
        expr: max(varco_mails_queued_oldest_age_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: A mail to a buyer has been queued for over an hour

      - alert: VarcoMailsUnsent
        expr: max(varco_mails_unsent) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Mails to buyers have failed or are held

      - alert: VarcoMailboxUnread
        expr: time() - max by (channel) (varco_mailbox_read_timestamp_seconds) > 900
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Channel {{ $labels.channel }} has not been read for 15 minutes

      - alert: VarcoCertificateExpiring
        expr: max by (certificate) (varco_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: The certificate of {{ $labels.certificate }} ends within 30 days, or cannot be read

      # Silent until the first `varco backup`, since some back up by other means.
      - alert: VarcoBackupOld
        expr: time() - (max(varco_backup_timestamp_seconds) > 0) > 26 * 3600
        labels: {severity: warning}
        annotations:
          summary: The last backup is over 26 hours old
