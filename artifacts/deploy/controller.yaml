# Code generated from artifacts/chart/templates/controller.yaml by make generate. DO NOT EDIT.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: roster-controller
  namespace: roster-system
  labels:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: roster
      app.kubernetes.io/component: controller
  policyTypes: [Ingress, Egress]
  ingress:
  - ports:
    - {protocol: TCP, port: 8080}
  egress:
  - ports:
    - {protocol: UDP, port: 53}
    - {protocol: TCP, port: 53}
    # OpenShift's DNS pods listen here.
    - {protocol: UDP, port: 5353}
    - {protocol: TCP, port: 5353}
    - {protocol: TCP, port: 443}
    - {protocol: TCP, port: 6443}
    - {protocol: TCP, port: 8443}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: roster-controller
  namespace: roster-system
  labels:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: roster
      app.kubernetes.io/component: controller
---
apiVersion: v1
kind: Service
metadata:
  name: roster-controller
  namespace: roster-system
  labels:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: roster-controller
  namespace: roster-system
  labels:
    app.kubernetes.io/name: roster
    app.kubernetes.io/component: controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: roster
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: roster
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: roster-controller
      enableServiceLinks: false
      # The image names its user. OpenShift assigns another, and refuses a pod that asks for one.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: roster
            app.kubernetes.io/component: controller
      containers:
      - name: controller
        image: "roster:unset"
        imagePullPolicy: IfNotPresent
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        resources:
          requests:
            cpu: 50m
            memory: 128Mi
        command: [/roster]
        args:
        - --leader-elect
        - --directory-namespace=roster-users
        - "--cluster-url="
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          timeoutSeconds: 5
