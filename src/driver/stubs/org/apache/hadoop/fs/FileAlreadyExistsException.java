package org.apache.hadoop.fs;

import java.io.IOException;

/** Compile-time stand-in. */
@SuppressWarnings("serial")
public class FileAlreadyExistsException extends IOException {
  public FileAlreadyExistsException(String message) {}
}
