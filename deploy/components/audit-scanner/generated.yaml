# Written by `make deploy-config`. Edit deploy/settings.yaml or deploy/lookups.yaml instead.
- op: add
  path: /spec/module
  value: registry://registry.example/policies/ownership-guard:v0.1.0
- op: add
  path: /spec/settings
  value:
    {}
- op: add
  path: /spec/contextAwareResources
  value:
    - {apiVersion: "admissionregistration.k8s.io/v1", kind: "MutatingWebhookConfiguration"}
    - {apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration"}
    - {apiVersion: "apiextensions.crossplane.io/v1", kind: "CompositeResourceDefinition"}
    - {apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition"}
    - {apiVersion: "apiregistration.k8s.io/v1", kind: "APIService"}
    - {apiVersion: "apps/v1", kind: "DaemonSet"}
    - {apiVersion: "apps/v1", kind: "Deployment"}
    - {apiVersion: "apps/v1", kind: "ReplicaSet"}
    - {apiVersion: "apps/v1", kind: "StatefulSet"}
    - {apiVersion: "argoproj.io/v1alpha1", kind: "Application"}
    - {apiVersion: "argoproj.io/v1alpha1", kind: "ApplicationSet"}
    - {apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler"}
    - {apiVersion: "batch/v1", kind: "CronJob"}
    - {apiVersion: "batch/v1", kind: "Job"}
    - {apiVersion: "bitnami.com/v1alpha1", kind: "SealedSecret"}
    - {apiVersion: "cert-manager.io/v1", kind: "Certificate"}
    - {apiVersion: "configsync.gke.io/v1beta1", kind: "RepoSync"}
    - {apiVersion: "configsync.gke.io/v1beta1", kind: "RootSync"}
    - {apiVersion: "external-secrets.io/v1", kind: "ExternalSecret"}
    - {apiVersion: "external-secrets.io/v1beta1", kind: "ExternalSecret"}
    - {apiVersion: "helm.cattle.io/v1", kind: "HelmChart"}
    - {apiVersion: "helm.crossplane.io/v1beta1", kind: "Release"}
    - {apiVersion: "helm.fluxcd.io/v1", kind: "HelmRelease"}
    - {apiVersion: "helm.m.crossplane.io/v1beta1", kind: "Release"}
    - {apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease"}
    - {apiVersion: "kappctrl.k14s.io/v1alpha1", kind: "App"}
    - {apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject"}
    - {apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization"}
    - {apiVersion: "networking.k8s.io/v1", kind: "Ingress"}
    - {apiVersion: "networking.k8s.io/v1", kind: "IngressClass"}
    - {apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy"}
    - {apiVersion: "olm.operatorframework.io/v1", kind: "ClusterExtension"}
    - {apiVersion: "pkg.crossplane.io/v1", kind: "Configuration"}
    - {apiVersion: "pkg.crossplane.io/v1", kind: "ConfigurationRevision"}
    - {apiVersion: "pkg.crossplane.io/v1", kind: "Provider"}
    - {apiVersion: "pkg.crossplane.io/v1", kind: "ProviderRevision"}
    - {apiVersion: "policy/v1", kind: "PodDisruptionBudget"}
    - {apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole"}
    - {apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRoleBinding"}
    - {apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role"}
    - {apiVersion: "rbac.authorization.k8s.io/v1", kind: "RoleBinding"}
    - {apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass"}
    - {apiVersion: "storage.k8s.io/v1", kind: "StorageClass"}
    - {apiVersion: "v1", kind: "ConfigMap"}
    - {apiVersion: "v1", kind: "LimitRange"}
    - {apiVersion: "v1", kind: "Namespace"}
    - {apiVersion: "v1", kind: "Node"}
    - {apiVersion: "v1", kind: "PersistentVolume"}
    - {apiVersion: "v1", kind: "PersistentVolumeClaim"}
    - {apiVersion: "v1", kind: "Pod"}
    - {apiVersion: "v1", kind: "ResourceQuota"}
    - {apiVersion: "v1", kind: "Secret"}
    - {apiVersion: "v1", kind: "Service"}
    - {apiVersion: "v1", kind: "ServiceAccount"}
