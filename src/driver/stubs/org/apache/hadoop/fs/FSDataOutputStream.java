package org.apache.hadoop.fs;

import java.io.OutputStream;

/** Compile-time stand-in. */
public class FSDataOutputStream {
  public FSDataOutputStream(OutputStream out, FileSystem.Statistics statistics, long startPosition) {}
}
