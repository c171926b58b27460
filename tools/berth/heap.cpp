#include "tools/berth/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

namespace berth::tools {

void prefer_huge_pages() {
  constexpr int mebibyte = 1 << 20;
  constexpr std::size_t small_start = std::size_t{3} * mebibyte;
  constexpr std::size_t reserved = std::size_t{1024} * mebibyte;
  constexpr std::uintptr_t page = std::uintptr_t{64} * 1024;

  // Advice sticks to addresses, so the heap grows once, by addresses alone, and is kept from shrinking again.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 2000 * mebibyte);
  char* const volatile heap = static_cast<char*>(std::malloc(reserved));
  mallopt(M_MMAP_MAX, 65'536);
  if (!heap) return;
  const std::size_t skipped = small_start - reinterpret_cast<std::uintptr_t>(heap) % page;
  madvise(heap + skipped, reserved - small_start, MADV_HUGEPAGE);
  std::free(heap);
}

}  // namespace berth::tools
