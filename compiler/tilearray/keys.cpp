#include "compiler/tilearray/keys.h"

#include <algorithm>

namespace synapse::tilearray {

std::uint64_t array_identity(const arch::Description& description) {
  constexpr std::size_t kRememberedArrays = 8;
  static std::vector<arch::Description> latest;
  static std::uint64_t forgotten = 0;
  const arch::Description array = arch::without_memories(description);
  if (const auto known = std::ranges::find(latest, array); known != latest.end())
    return forgotten + (known - latest.begin());
  if (latest.size() == kRememberedArrays) {
    latest.erase(latest.begin());
    ++forgotten;
  }
  latest.push_back(array);
  return forgotten + latest.size() - 1;
}

}  // namespace synapse::tilearray
