package org.apache.spark.sql;

/** Compile-time stand-in, with the type arguments erased as they are in Spark's bytecode. */
public interface SparkSessionExtensionsProvider extends scala.Function1<Object, Object> {}
