metadata:
  annotations:
    example.com/owner: Zoë
spec:
  priorityClassName: batch
  terminationGracePeriodSeconds: 45
  enableServiceLinks: false
  volumes:
    - name: keytab
      secret:
        secretName: keytab
        defaultMode: 256
