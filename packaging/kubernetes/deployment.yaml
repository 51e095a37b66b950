# A web service whose image has lameduck as its ENTRYPOINT. Seconds after a pod is deleted:
#
#    0 -  5   keep serving while the endpoint is withdrawn       LAMEDUCK_DELAY
#    5 - 30   wait for open requests, as long as there are any   LAMEDUCK_DRAIN_IDLE
#   by   30   SIGTERM to the service                             LAMEDUCK_RESERVE before the grace ends
#        40   SIGKILL from lameduck, which names what was left   LAMEDUCK_GRACE
#        45   SIGKILL from the kubelet                           terminationGracePeriodSeconds
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app: orders
  template:
    metadata:
      labels:
        app: orders
    spec:
      # A container cannot read this value. Change it together with LAMEDUCK_GRACE.
      terminationGracePeriodSeconds: 45
      containers:
        - name: orders
          image: localhost/orders
          imagePullPolicy: IfNotPresent
          env:
            - name: LAMEDUCK_GRACE
              value: 40s
            - name: LAMEDUCK_DELAY
              value: 5s
            - name: LAMEDUCK_DRAIN_IDLE
              value: 1s
            - name: LAMEDUCK_RESERVE
              value: 10s
            - name: LAMEDUCK_SUMMARY
              value: /dev/termination-log
          terminationMessagePath: /dev/termination-log
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /health
              port: http
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
