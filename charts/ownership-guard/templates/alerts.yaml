{{- if (.Values.alerts).enabled }}
{{- $names := (.Files.Get "generated/rules.yaml" | fromYaml).webhookNames }}
{{- $policyIds := printf "(%s)ownership-guard(-monitor|-deletes)?" (join "|" $names.idPrefixes) }}
{{- $webhook := printf `name=~"%s%s"` $policyIds $names.suffix | replace "." "[.]" }}
{{- $policy := printf `policy_name=~"%s"` $policyIds | replace "." "[.]" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ownership-guard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) (.Values.alerts.labels | default dict) (include "ownership-guard.renderLabels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  groups:
    - name: ownership-guard
      rules:
        - alert: OwnershipGuardFailsOpen
          expr: {{ include "ownership-guard.hasCounterIncreased" (printf "apiserver_admission_webhook_fail_open_count{%s}" $webhook) }}
          labels: {severity: warning}
          annotations:
            summary: Writes are allowed without evaluation, because the policy server is down or slow.
        - alert: OwnershipGuardHoldsDeletes
          expr: {{ include "ownership-guard.hasCounterIncreased" (printf `apiserver_admission_webhook_rejection_count{%s,error_type="calling_webhook_error"}` $webhook) }}
          labels: {severity: critical}
          annotations:
            summary: Irreversible deletes are denied, because the policy server is down or slow.
        - alert: OwnershipGuardConditionFails
          expr: {{ include "ownership-guard.hasCounterIncreased" (printf "apiserver_admission_match_condition_evaluation_errors_total{%s}" $webhook) }}
          labels: {severity: warning}
          annotations:
            summary: The match condition fails on some writes, which then skip the webhook, or are denied if they are deletes.
        - alert: OwnershipGuardKeepsDenying
          expr: sum(increase(apiserver_admission_webhook_rejection_count{ {{- $webhook }},error_type="no_error"}[15m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: A controller is retrying a denied write. Its status, or the audit log, has the remediation.
        - alert: OwnershipGuardIsSlow
          expr: histogram_quantile(0.99, sum by (le) (rate(apiserver_admission_webhook_admission_duration_seconds_bucket{ {{- $webhook }}}[10m]))) > 2.5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The webhook is near its timeout of 5 s, after which writes are allowed without evaluation.
        {{- with .Values.alerts.quietFor }}
        - alert: OwnershipGuardIsQuiet
          expr: (sum(increase(apiserver_admission_webhook_request_total{ {{- $webhook }}}[{{ . }}])) or vector(0)) == 0
          for: 1h
          labels: {severity: info}
          annotations:
            summary: No write has reached the webhook for {{ . }}. Run `kubectl ownership doctor`.
        {{- end }}
        # The remaining alerts need Kubewarden's telemetry.
        - alert: OwnershipGuardDenied
          expr: {{ include "ownership-guard.hasCounterIncreased" (printf `kubewarden_policy_evaluations_total{%s,accepted="false"}` $policy) }}
          labels: {severity: info}
          annotations:
            summary: A write was denied, or would have been in protect mode. The audit log has it.
        - alert: OwnershipGuardModuleFails
          expr: {{ include "ownership-guard.hasCounterIncreased" (printf `kubewarden_policy_evaluations_total{%s,error_code="500"}` $policy) }}
          labels: {severity: critical}
          annotations:
            summary: The module failed, which Kubewarden turns into a denial.
        - alert: OwnershipGuardLookupsAreSlow
          expr: histogram_quantile(0.9, sum by (le) (rate(kubewarden_policy_evaluation_latency_milliseconds_bucket{ {{- $policy }}}[10m]))) > 1000
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A tenth of the evaluations take over a second.
{{- end }}
