#pragma once

// For the commands that load a whole site.

namespace berth::tools {

/// Asks for huge pages for all of the heap but its start. A large site then loads with a fiftieth of the page faults,
/// and a small one takes no more memory than before. Does nothing where the kernel has none to give.
void prefer_huge_pages();

}  // namespace berth::tools
