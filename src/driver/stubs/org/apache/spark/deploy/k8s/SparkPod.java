package org.apache.spark.deploy.k8s;

/** Compile-time stand-in. */
public class SparkPod {}
