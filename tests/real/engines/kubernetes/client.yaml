apiVersion: v1
kind: Config
current-context: tests
contexts:
  - name: tests
    context: {cluster: tests, user: tests}
clusters:
  - name: tests
    cluster: {server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true}
users:
  - name: tests
    user: {token: tests}
