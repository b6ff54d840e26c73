package org.apache.hadoop.fs.permission;

/** Compile-time stand-in. */
public class FsPermission {}
