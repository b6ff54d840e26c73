package org.apache.hadoop.util;

/** Compile-time stand-in. */
public interface Progressable {}
