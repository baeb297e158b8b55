#include "compiler/frontend/mlir/input/limits.h"

#include <algorithm>

namespace synapse::frontend {
namespace {

using ir::OpKind;

constexpr int kMaxVisits = 64;

/// What a counter in a scalar temporary is tested against.
std::vector<Scalar> bounds_of(const Body& body, Scalar counter) {
  std::vector<Scalar> bounds;
  const Expression& read = body.graph[counter];
  if (read.kind != OpKind::Read || !read.element.subscripts.empty() || body.open_loops.empty() ||
      body.buffers[read.element.buffer].role != ir::Buffer::Role::Temporary)
    return bounds;
  for (const Expression& test : body.graph.expressions()) {
    if (test.kind < OpKind::Lt || test.kind > OpKind::Ule) continue;
    const Expression& tested = body.graph[test.operands[0]];
    if (tested.kind == OpKind::Read && tested.element.buffer == read.element.buffer)
      bounds.push_back(test.operands[1]);
  }
  return bounds;
}

/// The buffer that the value is an element of, but for casts.
int source_buffer(const Graph& graph, Scalar value) {
  while (graph[value].operands.size() == 1) value = graph[value].operands[0];
  return graph[value].kind == OpKind::Read ? graph[value].element.buffer : -1;
}

class LimitFinder {
 public:
  explicit LimitFinder(const Body& body) : body_(body), graph_(body.graph) {}

  std::map<int, std::int64_t> limits;

  /// Works back from a value that must lie below `limit` wherever `domain` holds.
  void require(Scalar value, std::int64_t limit, const isl::set& domain) {
    pending_.push_back({value, limit, domain});
  }

  void solve() {
    while (!pending_.empty()) {
      const Requirement next = pending_.back();
      pending_.pop_back();
      follow(next.value, next.limit, next.domain);
    }
  }

 private:
  struct Requirement {
    Scalar value;
    std::int64_t limit;
    isl::set domain;
  };

  void follow(Scalar value, std::int64_t limit, const isl::set& domain) {
    limit = std::clamp<std::int64_t>(limit, 1, INT32_MAX);
    const Expression& made = graph_[value];
    if (made.affine || domain.is_empty()) return;
    // A running sum would lower its own limit one step at a time.
    auto& [least, visits] = required_.try_emplace(value, INT64_MAX, 0).first->second;
    if (least <= limit || ++visits > kMaxVisits) return;
    least = limit;
    for (const Scalar bound : bounds_of(body_, value)) require(bound, limit, domain);
    if (made.kind == OpKind::Read) {
      require_elements(made.element.buffer, limit);
    } else if (made.kind == OpKind::Select) {
      for (const int side : {1, 2}) require(made.operands[side], limit, domain);
    } else if (made.operands.size() == 1) {
      require(made.operands[0], limit, domain);
    } else if (made.operands.size() == 2) {
      for (const int side : {0, 1}) require_operand(made, side, limit, domain);
    }
  }

  void require_elements(int buffer, std::int64_t limit) {
    if (body_.buffers[buffer].role == ir::Buffer::Role::Argument) {
      std::int64_t& least = limits.try_emplace(buffer, limit).first->second;
      least = std::min(least, limit);
    }
    for (const Event& event : body_.events) {
      if (event.kind == Event::Kind::Store && event.target.buffer == buffer) {
        require(event.value, limit, event.domain);
      }
    }
  }

  void require_operand(const Expression& made, int side, std::int64_t limit,
                       const isl::set& domain) {
    const Scalar operand = made.operands[side];
    const std::optional<isl::pw_aff>& form = graph_[made.operands[1 - side]].affine;
    const std::int64_t other =
        form ? std::clamp<std::int64_t>(value_range(*form, domain).second.num_si(), 0, INT32_MAX)
             : 0;
    switch (made.kind) {
      case OpKind::Add:
        return require(operand, form ? limit - other : (limit + 1) / 2, domain);
      case OpKind::Mul:
        return require(operand, (limit - 1) / std::max<std::int64_t>(other, 1) + 1, domain);
      case OpKind::Div:
      case OpKind::Udiv:
        return require(operand, limit * std::max<std::int64_t>(other, 1), domain);
      case OpKind::Rem:
        return require(operand, INT32_MAX, domain);
      case OpKind::Sub:
        return require(operand, limit, domain);
      default:
        return;
    }
  }

  const Body& body_;
  const Graph& graph_;
  std::map<Scalar, std::pair<std::int64_t, int>> required_;
  std::vector<Requirement> pending_;
};

}  // namespace

std::map<int, std::int64_t> index_limits(const Body& body) {
  LimitFinder finder(body);
  for (const Event& event : body.events) {
    const Element& element = body.element(event);
    for (std::size_t i = 0; i < element.subscripts.size(); ++i) {
      finder.require(element.subscripts[i], body.buffers[element.buffer].shape[i], event.domain);
    }
  }
  for (const auto& [bound, size, domain] : body.data_bounds) {
    finder.require(bound, body.graph.constant(size).value_or(0) + 1, domain);
  }
  finder.solve();
  return finder.limits;
}

std::set<int> ascending_arguments(const Body& body) {
  std::set<int> found;
  for (const Event& load : body.events) {
    if (load.kind != Event::Kind::Load) continue;
    for (const Scalar bound : bounds_of(body, load.value)) {
      const int buffer = source_buffer(body.graph, bound);
      const auto starts_there = [&](const Event& store) {
        return store.kind == Event::Kind::Store &&
               store.target.buffer == body.element(load).buffer &&
               source_buffer(body.graph, store.value) == buffer;
      };
      if (buffer >= 0 && body.buffers[buffer].role == ir::Buffer::Role::Argument &&
          std::ranges::any_of(body.events, starts_there))
        found.insert(buffer);
    }
  }
  return found;
}

}  // namespace synapse::frontend
