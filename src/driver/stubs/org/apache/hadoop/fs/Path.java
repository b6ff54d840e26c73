package org.apache.hadoop.fs;

import java.net.URI;

/** Compile-time stand-in. */
public class Path {
  public Path(String scheme, String authority, String path) {}

  public native URI toUri();
}
