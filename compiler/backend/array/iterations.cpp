#include "compiler/backend/array/iterations.h"

#include "compiler/ir/isl/affine.h"

namespace synapse::codegen {

std::string shared_index(int depth) { return "serial" + std::to_string(depth); }

isl::set bind_shared(const isl::set& set, int shared) {
  isl::set result = set;
  for (int at = 0; at < shared; ++at) {
    result = result.intersect(poly::index(set, at).bind(shared_index(at)));
  }
  return result;
}

}  // namespace synapse::codegen
