package sparkonk8s.boot;

import java.io.IOException;
import java.io.InputStream;
import java.net.Authenticator;
import java.net.PasswordAuthentication;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.spark.deploy.SparkSubmit$;
import sparkonk8s.Pod;
import sparkonk8s.Protocol;
import sparkonk8s.Protocol.Variable;

/**
 * Runs before Spark, and has Spark's own resolver fill the package cache through a repository's
 * login, CA and proxy. In a JVM of its own, none of the three touches the server's other
 * connections.
 */
public final class FetchPackages {
  /** What spark-submit runs once it has the packages. */
  public static final class Done {
    private Done() {}

    public static void main(String[] arguments) {}
  }

  private FetchPackages() {}

  public static void main(String[] arguments) throws IOException, GeneralSecurityException {
    String repository = System.getenv("DEFAULT_ARTIFACT_REPOSITORY");
    if (System.getenv(Variable.MAVEN_USER) != null) {
      logInTo(URI.create(repository).getHost());
    }
    Path authority = Path.of(Protocol.Path.FILES, "maven-ca.pem");
    if (Files.exists(authority)) {
      trust(authority);
    }
    if (System.getenv(Variable.MAVEN_PROXY) != null) {
      URI proxy = URI.create(System.getenv(Variable.MAVEN_PROXY));
      for (String scheme : new String[] {"http", "https"}) {
        System.setProperty(scheme + ".proxyHost", proxy.getHost());
        System.setProperty(
            scheme + ".proxyPort", String.valueOf(proxy.getPort() < 0 ? 80 : proxy.getPort()));
      }
    }
    List<String> submit = new ArrayList<>(List.of(arguments));
    submit.addAll(
        List.of("--master", "local", "--class", Done.class.getName(), Pod.JAR.toString()));
    SparkSubmit$.MODULE$.main(submit.toArray(new String[0]));
  }

  /** Ivy falls back on this. A redirect to another host gets no password. */
  private static void logInTo(String host) {
    Authenticator.setDefault(
        new Authenticator() {
          @Override
          protected PasswordAuthentication getPasswordAuthentication() {
            if (getRequestorType() != RequestorType.SERVER
                || !host.equalsIgnoreCase(getRequestingHost())) {
              return null;
            }
            return new PasswordAuthentication(
                System.getenv(Variable.MAVEN_USER).strip(),
                System.getenv(Variable.MAVEN_PASSWORD).strip().toCharArray());
          }
        });
  }

  private static void trust(Path authority) throws IOException, GeneralSecurityException {
    KeyStore roots =
        KeyStore.getInstance(
            Path.of(System.getProperty("java.home"), "lib/security/cacerts").toFile(),
            (char[]) null);
    try (InputStream file = Files.newInputStream(authority)) {
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509").generateCertificates(file)) {
        roots.setCertificateEntry("given-" + roots.size(), certificate);
      }
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(roots);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    HttpsURLConnection.setDefaultSSLSocketFactory(tls.getSocketFactory());
  }
}
