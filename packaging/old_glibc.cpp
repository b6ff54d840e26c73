// What Debian's headers and archives use of glibc, and version 2.28 lacks.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdlib>

namespace {

using std::chrono::nanoseconds;

nanoseconds length_of(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

nanoseconds read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return length_of(now);
}

}  // namespace

#pragma GCC visibility push(hidden)
extern "C" {

// Zero is always safe: it means that there may be other threads.
char single_threaded asm("__libc_single_threaded") = 0;

void fill_randomly(void* bytes, std::size_t count) asm("arc4random_buf");
void fill_randomly(void* bytes, std::size_t count) {
  constexpr std::size_t kMostAtOnce = 256;
  for (std::size_t done = 0; done < count; done += kMostAtOnce) {
    if (getentropy(static_cast<char*>(bytes) + done, std::min(count - done, kMostAtOnce)) != 0) std::abort();
  }
}

std::uint32_t random_word() asm("arc4random");
std::uint32_t random_word() {
  std::uint32_t word = 0;
  fill_randomly(&word, sizeof word);
  return word;
}

// The older call takes the wall clock, which can be set. Waking each second, as a condition variable may,
// means that only the caller's clock decides about a timeout.
int wait_by_clock(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                  const timespec* deadline) asm("pthread_cond_clockwait");
int wait_by_clock(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                  const timespec* deadline) {
  const nanoseconds left = length_of(*deadline) - read_clock(clock);
  const auto wake =
      (read_clock(CLOCK_REALTIME) + std::min<nanoseconds>(left, std::chrono::seconds(1))).count();
  const timespec until{wake / 1'000'000'000, wake % 1'000'000'000};
  if (left > nanoseconds::zero()) pthread_cond_timedwait(condition, mutex, &until);
  return read_clock(clock) >= length_of(*deadline) ? ETIMEDOUT : 0;
}
}
#pragma GCC visibility pop
