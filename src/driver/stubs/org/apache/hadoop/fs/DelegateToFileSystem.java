package org.apache.hadoop.fs;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import org.apache.hadoop.conf.Configuration;

/** Compile-time stand-in. */
public abstract class DelegateToFileSystem {
  protected DelegateToFileSystem(URI uri, FileSystem fileSystem, Configuration settings, String scheme,
      boolean needsAuthority) throws IOException, URISyntaxException {}
}
