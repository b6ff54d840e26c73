image: registry.example.com/spark:4.1.2
namespace: analytics
app_name: team
max_runtime: 8h
allow_local_writes: true
driver_resources:
  cpu: 0.5
  memory: 4g
executor_instances:
  min: 1
  max: 8
spark_conf:
  spark.sql.shuffle.partitions: 64
  spark.sql.session.timeZone: Europe/Paris
env:
  CITY: Zürich
  RELEASE: "1.10"
packages:
  - org.postgresql:postgresql:42.7.3
volumes:
  - data:/data:ro
executor_node_selector:
  example.com/pool: gpu
executor_tolerations:
  - key: example.com/gpu
    operator: Exists
    effect: NoSchedule
