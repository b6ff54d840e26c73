package org.apache.hadoop.fs;

import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** Compile-time stand-in. */
public abstract class FileSystem {
  public static final class Statistics { public native void incrementBytesRead(long bytes); }

  protected Statistics statistics;

  public native void initialize(URI uri, Configuration settings) throws IOException;

  public native void setConf(Configuration settings);

  public native String getScheme();

  public native long getDefaultBlockSize(Path path);

  public abstract URI getUri();

  public abstract FSDataInputStream open(Path path, int bufferSize) throws IOException;

  public abstract FSDataOutputStream create(Path path, FsPermission permission, boolean overwrite,
      int bufferSize, short replication, long blockSize, Progressable progress) throws IOException;

  public abstract FSDataOutputStream append(Path path, int bufferSize, Progressable progress)
      throws IOException;

  public abstract boolean rename(Path from, Path to) throws IOException;

  public abstract boolean delete(Path path, boolean recursive) throws IOException;

  public abstract FileStatus[] listStatus(Path path) throws IOException;

  public abstract void setWorkingDirectory(Path path);

  public abstract Path getWorkingDirectory();

  public abstract boolean mkdirs(Path path, FsPermission permission) throws IOException;

  public abstract FileStatus getFileStatus(Path path) throws IOException;
}
