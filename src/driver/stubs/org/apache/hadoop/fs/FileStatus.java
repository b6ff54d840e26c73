package org.apache.hadoop.fs;

/** Compile-time stand-in. */
public class FileStatus {
  public FileStatus(
      long length, boolean isFolder, int replication, long blockSize, long modified, Path path) {}

  public native long getLen();

  public native boolean isDirectory();
}
