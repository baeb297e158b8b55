#include "compat/mlir_input.h"

#include <tuple>

namespace synapse::frontend {

View reinterpret(Body& body, const View& source, Scalar offset, const Subscripts& sizes,
                 const Subscripts& strides) {
  return required(try_reinterpret(body, source, offset, sizes, strides));
}

void Body::all_or_nothing(const std::function<void()>& work) {
  const std::tuple place{graph.domain, loops_, condition_};
  const auto keeper = [](auto& list) {
    return [&list, size = std::ssize(list)] { list.erase(list.begin() + size, list.end()); };
  };
  const std::function<void()> undo[] = {keeper(events), keeper(carried), keeper(data_bounds)};
  try {
    work();
  } catch (const UserError&) {
    std::tie(graph.domain, loops_, condition_) = place;
    for (const auto& step : undo) step();
    throw;
  }
}

}  // namespace synapse::frontend
