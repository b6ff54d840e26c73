package org.apache.spark.deploy.k8s.features;

import org.apache.spark.deploy.k8s.SparkPod;

/** Compile-time stand-in. Spark's other methods have defaults. */
public interface KubernetesFeatureConfigStep {
  SparkPod configurePod(SparkPod pod);
}
