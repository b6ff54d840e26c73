package org.apache.hadoop.fs;

import java.io.InputStream;

/** Compile-time stand-in. */
public class FSDataInputStream {
  public FSDataInputStream(InputStream in) {}
}
