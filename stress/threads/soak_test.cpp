// The threads check for minutes on end, with flat memory. It reads the memory in use as only Linux tells it.
#include <gtest/gtest.h>
#include <malloc.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <fstream>

#include "kit/threads.hpp"
#include "stress/kubernetes.hpp"

// GCC 12 has the function, and not its header.
extern "C" std::size_t
__sanitizer_get_current_allocated_bytes();  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

namespace ecache::stress {
namespace {

double resident_mib() {
  double size = 0, pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

// What the program has allocated and not freed, without the sanitizer's own memory.
double heap_mib() {
#if defined(ECACHE_TSAN) || defined(ECACHE_ASAN)
  return static_cast<double>(__sanitizer_get_current_allocated_bytes()) / (1 << 20);
#else
  return static_cast<double>(mallinfo2().uordblks) / (1 << 20);
#endif
}

// PROMISE-BOUNDED. Two engines, one of which preempts, play three scripts in four, so that whatever they leak adds up.
TEST(Threads, Soak) {
  const std::uint64_t minutes = kit::setting("ECACHE_SOAK_MINUTES").value_or(0);
  if (minutes == 0) GTEST_SKIP() << "run ci/test soak MINUTES";
  const kit::Subject subject = kubernetes();
  std::array<kit::JudgedRig, 2> lasting = {kit::JudgedRig(subject, options_for(subject, 2)),
                                           kit::JudgedRig(subject, options_for(subject, 6))};
  kit::Reached reached;
  std::vector<double> resident;
  double peak_resident = 0, peak_heap = 0;
  const auto start = std::chrono::steady_clock::now();
  for (std::uint64_t seed = 1; resident.size() < minutes; ++seed) {
    std::optional<kit::JudgedRig> brief;
    kit::JudgedRig& rig =
        seed % 4 == 0 ? brief.emplace(subject, options_for(subject, seed / 4)) : lasting[seed % 4 / 3];
    ASSERT_EQ(rig.play(seed, 50, true, reached), "") << "with the script of seed " << seed;
    if (std::chrono::steady_clock::now() - start < std::chrono::minutes(resident.size() + 1)) continue;
    resident.push_back(resident_mib());
    std::printf("minute %zu: %zu calls checked, with %zu attempts; %.1f MiB resident, %.2f on the heap\n",
                resident.size(), reached["a call"], reached["a binding"] + reached["a refusal"], resident.back(),
                heap_mib());
    std::fflush(stdout);
    // The first quarter fills the allocator's and the sanitizer's own pools, which the sanitizer empties now and then.
    if (resident.size() <= minutes / 4 + 1) {
      peak_resident = std::max(peak_resident, resident.back());
      peak_heap = std::max(peak_heap, heap_mib());
    }
    ASSERT_LE(resident.back(), 1.1 * peak_resident) << "resident memory grows";
    ASSERT_LE(heap_mib(), peak_heap + 1) << "the heap grows";
  }
}

}  // namespace
}  // namespace ecache::stress
