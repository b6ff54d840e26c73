package sparkonk8s.storage;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Iterator;
import java.util.Properties;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.logging.Logger;

/**
 * Finds a JDBC driver by its URL among the jars that Spark added. Java's DriverManager sees only
 * those on the class path, so without this each read would need a `driver` option.
 */
public final class JdbcByUrl implements Driver {
  static {
    try {
      DriverManager.registerDriver(new JdbcByUrl());
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Driver find(String url) throws SQLException {
    for (Iterator<ServiceLoader.Provider<Driver>> each =
            ServiceLoader.load(Driver.class).stream().iterator();
        ; ) {
      try {
        if (!each.hasNext()) {
          return null;
        }
        ServiceLoader.Provider<Driver> provider = each.next();
        // Those on the class path speak for themselves.
        if (provider.type().getClassLoader() != ClassLoader.getSystemClassLoader()
            && provider.get().acceptsURL(url)) {
          return provider.get();
        }
      } catch (ServiceConfigurationError e) {
        // One broken jar must not hide the others.
      }
    }
  }

  @Override
  public Connection connect(String url, Properties properties) throws SQLException {
    Driver driver = find(url);
    return driver == null ? null : driver.connect(url, properties);
  }

  @Override
  public boolean acceptsURL(String url) throws SQLException {
    return find(url) != null;
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties properties) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw new SQLFeatureNotSupportedException();
  }
}
