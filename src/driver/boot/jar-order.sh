# shellcheck shell=bash
# Both bootstrap scripts start with this.
# The JVM looks for each class in one jar after another, and these hold nine in ten of those that Spark starts with.
spark_on_k8s_busiest_jars() {
  local jar
  for jar in "$SPARK_HOME"/jars/{slf4j-api,spark,scala,log4j,jackson,kubernetes-{client,model-core},hadoop-client,netty,vertx,janino}-*.jar; do
    [[ ! -f $jar ]] || printf '%s:' "$jar"
  done
}
