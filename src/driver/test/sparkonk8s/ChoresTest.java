package sparkonk8s;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class ChoresTest {
  @Test
  void aChoreGoesOnAfterACheckedExceptionAndAfterAnError() throws InterruptedException {
    CountDownLatch runs = new CountDownLatch(3);
    Chores chores = new Chores();
    chores.repeat(
        "count",
        1,
        () -> {
          runs.countDown();
          if (runs.getCount() == 2) {
            throw new TimeoutException("as an RPC of Spark's does");
          }
          throw new OutOfMemoryError();
        });
    assertTrue(runs.await(30, TimeUnit.SECONDS));
    chores.end();
  }
}
