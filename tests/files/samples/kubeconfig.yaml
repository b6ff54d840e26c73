apiVersion: v1
kind: Config
current-context: work
clusters:
  - name: work
    cluster:
      server: http://127.0.0.1:1
contexts:
  - name: work
    context:
      cluster: work
      user: me
      namespace: analytics
users:
  - name: me
    user:
      token: example
