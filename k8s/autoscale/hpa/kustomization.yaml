# Feeds an HPA. The cluster needs an adapter that serves the metric: see docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components: [../feed]
resources: [hpa.yaml]
