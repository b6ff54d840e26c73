package org.apache.hadoop.conf;

/** Compile-time stand-in. */
public class Configuration {}
