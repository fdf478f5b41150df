# Runs "policy autoscale" beside the Deployment that it watches. See docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: core
resources: [controller.yaml, rbac.yaml]
images:
  - name: troupe
    newName: registry.example.com/troupe # where you pushed the Dockerfile's image
    newTag: v1

# Without one of act, hpa and keda it only reports, and has no right to scale. retrain goes with any.
# components: [act]

configMapGenerator:
  - name: troupe-autoscale
    literals:
      - DEPLOYMENT=upf
      - PROMETHEUS=http://prometheus-operated.monitoring:9090
      - SESSIONS=upf_sessions{namespace="core"}
      - REQUESTS=upf_session_requests_total{namespace="core"}
      - BLOCKED=upf_session_blocked_total{namespace="core"}

# The rights, the lease and the HPA are for that one Deployment.
replacements:
  - source: {kind: ConfigMap, name: troupe-autoscale, fieldPath: data.DEPLOYMENT}
    targets:
      - select: {kind: Role}
        reject: [{name: troupe-retrain}]
        fieldPaths: [rules.0.resourceNames.0]
      - select: {kind: Role, name: troupe-autoscale-act}
        fieldPaths: [rules.1.resourceNames.0]
        options: {delimiter: ., index: 0}
      - select: {kind: Lease}
        fieldPaths: [metadata.name]
        options: {delimiter: ., index: 0}
      - select: {kind: HorizontalPodAutoscaler}
        fieldPaths: [spec.scaleTargetRef.name, spec.metrics.0.external.metric.selector.matchLabels.deployment]
      - select: {kind: ScaledObject}
        fieldPaths: [spec.scaleTargetRef.name]
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.query]
        options: {delimiter: '"', index: 3}
  - source: {kind: Deployment, name: troupe-autoscale, fieldPath: metadata.namespace}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.query]
        options: {delimiter: '"', index: 1}
  - source: {kind: ConfigMap, name: troupe-autoscale, fieldPath: data.PROMETHEUS}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.serverAddress]
