#include "base/ensure.h"

#include <cstdlib>

#include "base/log.h"
#include "base/text.h"

namespace berth {

void fail_assertion(const char* claim, const char* file, int line) {
  log_error(formatted("a fault in berth itself, at {}:{}: it should hold that {}; stopping without a commit",
                      split(file, '/').back(), line, claim));
  std::abort();
}

}  // namespace berth
