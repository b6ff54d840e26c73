package sparkonk8s;

/** Something that the user asked for, and that the server will not do. Clients show its message. */
@SuppressWarnings("serial")
public final class Refusal extends IllegalArgumentException {
  public Refusal(String message) {
    super(message);
  }
}
