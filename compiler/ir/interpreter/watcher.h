#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "compiler/ir/interpreter/lanes.h"
#include "compiler/ir/reference.h"

namespace synapse::ir::interpreter {

/// Instances of one statement that have been evaluated together, and are about to be written.
struct Batch {
  std::span<const Lanes> values;  ///< By operation.
  int instances = 0;
  /// They add to one element in turn. Only lane 0 then holds the total that is read and written.
  bool folded = false;
  Places targets;  ///< Negative where the statement's condition is false.
};

/// Follows the instances of one statement, and may change their values.
class Watcher {
 public:
  virtual ~Watcher() = default;
  /// Whether `before_read` or `after_step` is to be called for this operation.
  virtual bool watches(int op) const = 0;
  virtual void before_read(int /*op*/, const Places& /*places*/, int /*count*/) {}
  virtual void after_step(int /*op*/, const Step& /*step*/, int /*count*/) {}
  virtual void before_write(const Batch& /*batch*/) {}
};

/// `evaluate`, with a watcher or null for each statement. Nothing that leaves its buffer is
/// refused: such a read gives 0, and such a write is dropped.
void evaluate_watched(const Kernel& kernel, std::span<const TensorView> buffers,
                      std::span<const std::unique_ptr<Watcher>> watchers,
                      const std::function<void()>& poll);

}  // namespace synapse::ir::interpreter
