{{- $spec := (.Files.Get "generated/rules.yaml" | fromYaml).fixed.flowSchema }}
{{- $_ := set (first (first $spec.rules).subjects).serviceAccount "namespace" .Release.Namespace }}
# Gives the policy's lookups another priority level than the writes that wait for them.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ownership-guard
  labels: {{- include "ownership-guard.renderLabels" . | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
