#include "compiler/ir/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/ir/interpreter/interchange.h"
#include "compiler/ir/interpreter/runner.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

using interpreter::ControlNode;
using interpreter::Storage;
using Watchers = std::span<const std::unique_ptr<interpreter::Watcher>>;

Storage storage_for(const Buffer& buffer, const TensorView* given) {
  Storage storage{.view = {buffer.type, static_shape(buffer)}};
  if (given == nullptr) {
    if (buffer.role <= Buffer::Role::Result) throw InternalError("{} has no view", buffer.name);
    storage.owned = buffer.contents;
    storage.owned.resize(element_count(storage.view.shape) * byte_size(buffer.type));
    storage.view.data = storage.owned.data();
  } else if (given->type == buffer.type && given->shape == storage.view.shape) {
    storage.view.data = given->data;
  } else {
    throw UserError("{} must be {}[{}], not {}[{}]", buffer.name, name(buffer.type),
                    fmt::join(storage.view.shape, ", "), name(given->type),
                    fmt::join(given->shape, ", "));
  }
  return storage;
}

class Evaluation {
 public:
  Evaluation(const Kernel& kernel, std::span<const TensorView> buffers,
             const ReferenceOptions& options, bool keep_errors, Watchers watchers = {})
      : kernel_(kernel), options_(options), keep_errors_(keep_errors), watchers_(watchers) {
    if (!kernel.parameters.empty()) {
      throw UserError("kernel {} needs a value for {}", kernel.name, kernel.parameters[0]);
    }
    for (std::size_t at = 0; at < kernel.buffers.size(); ++at) {
      storage_.push_back(
          storage_for(kernel.buffers[at], at < buffers.size() ? &buffers[at] : nullptr));
    }
    isl::union_set chosen = isl::union_set::empty(poly::context());
    for (const Statement& statement : kernel.statements) {
      if (options.statements && std::ranges::count(*options.statements, statement.name) == 0)
        continue;
      chosen = chosen.unite(statement.domain);
      Storage& target = storage_[statement.target.buffer];
      target.written = true;
      if (keep_errors) target.errors.resize(element_count(target.view.shape));
    }
    loops_ = interpreter::source_loops(kernel, chosen);
    interpreter::lengthen_innermost_loops(loops_);
    counters_.resize(loops_.counters);
    runners_.resize(loops_.sites.size());
    walk(loops_.root);
  }

  std::vector<double> take_errors(std::size_t buffer) { return std::move(storage_[buffer].errors); }

 private:
  void run(int site, int counter, std::int64_t step, int count) {
    constexpr int kPollPeriod = 1 << 17;
    if (!runners_[site]) {
      const bool watched = !watchers_.empty();
      const std::ptrdiff_t statement = loops_.sites[site].statement - kernel_.statements.data();
      runners_[site].emplace(kernel_, loops_.sites[site], storage_, counter, step, keep_errors_,
                             watched ? watchers_[statement].get() : nullptr, watched);
    }
    runners_[site]->run(counters_, count);
    if (const Statement& statement = *loops_.sites[site].statement; statement.ends_loop)
      has_ended_ = *storage_[statement.target.buffer].view.data == std::byte{0};
    unpolled_ += count;
    if (unpolled_ < kPollPeriod || !options_.poll) return;
    unpolled_ = 0;
    options_.poll();
  }

  void walk_loop(const ControlNode& loop) {
    const ControlNode& body = loop.children[0];
    const std::int64_t end = loop.end.at(counters_);
    std::int64_t& counter = counters_[loop.counter];
    has_ended_ = false;
    for (counter = loop.first.at(counters_); counter < end;) {
      std::int64_t count = 1;
      if (body.kind == ControlNode::Kind::Call) {
        count = std::min<std::int64_t>((end - counter - 1) / loop.step + 1, interpreter::kLanes);
        run(body.site, loop.counter, loop.step, static_cast<int>(count));
      } else {
        walk(body);
      }
      counter += count * loop.step;
      // ISL may have peeled an iteration off any other loop, so only an open one is left.
      if (std::exchange(has_ended_, false) && end == kOpenTrips) return;
    }
  }

  void walk(const ControlNode& node) {
    if (node.kind == ControlNode::Kind::Loop) return walk_loop(node);
    if (node.kind == ControlNode::Kind::Call) return run(node.site, 0, 1, 1);
    if (node.kind == ControlNode::Kind::Block) {
      for (const ControlNode& child : node.children) walk(child);
    } else if (node.first.at(counters_) != 0) {
      walk(node.children[0]);
    } else if (node.children.size() > 1) {
      walk(node.children[1]);
    }
  }

  const Kernel& kernel_;
  const ReferenceOptions& options_;
  bool keep_errors_;
  Watchers watchers_;
  std::vector<Storage> storage_;
  interpreter::Loops loops_;
  interpreter::Counters counters_;
  std::vector<std::optional<interpreter::Runner>> runners_;
  std::int64_t unpolled_ = 0;
  bool has_ended_ = false;  ///< The statement that ends a loop has just written false.
};

}  // namespace

void evaluate(const Kernel& kernel, std::span<const TensorView> buffers,
              const ReferenceOptions& options) {
  const Evaluation done(kernel, buffers, options, false);
}

void interpreter::evaluate_watched(const Kernel& kernel, std::span<const TensorView> buffers,
                                   Watchers watchers, const std::function<void()>& poll) {
  const ReferenceOptions options{.poll = poll};
  const Evaluation done(kernel, buffers, options, false, watchers);
}

ErrorBounds evaluate_with_bounds(const Kernel& kernel, std::span<const TensorView> buffers,
                                 const ReferenceOptions& options) {
  const bool has_floats = std::ranges::any_of(kernel.statements, [](const Statement& statement) {
    return std::ranges::any_of(statement.ops, [](const Op& op) { return is_float(op.type); });
  });
  Evaluation done(kernel, buffers, options, has_floats);
  ErrorBounds bounds;
  for (std::size_t at = 0; at < buffers.size(); ++at) bounds.push_back(done.take_errors(at));
  return bounds;
}

}  // namespace synapse::ir
