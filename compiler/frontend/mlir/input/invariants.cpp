#include "compiler/frontend/mlir/input/invariants.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace synapse::frontend {
namespace {

class Hoister {
 public:
  explicit Hoister(Body& body) : body_(body), graph_(body.graph) {
    for (std::size_t at = 0; at < body.events.size(); ++at) {
      const Event& event = body.events[at];
      if (event.kind == Event::Kind::Load) positions_[event.value] = at;
      if (event.ends_loop) serial_.insert(event.loops.begin(), event.loops.end());
    }
  }

  void run() {
    for (std::size_t at = 0; at < body_.events.size(); ++at) {
      const Event& store = body_.events[at];
      if (store.kind != Event::Kind::Store || store.domain.is_empty()) continue;
      std::set<Scalar> seen;
      for (const Scalar value : store.target.subscripts) choose(value, at, seen);
      choose(store.value, at, seen);
      if (store.condition) choose(*store.condition, at, seen);
    }
    for (const auto& [after, value] : chosen_ | std::views::reverse) hoist(value, after);
  }

 private:
  struct Inputs {
    std::set<std::size_t> loads;  ///< Positions among the events.
    bool is_movable = true;       ///< It needs no counter, and no subscript from data.
    bool has_function = false;
  };

  const Inputs& inputs_of(Scalar value) {
    if (const auto known = inputs_.find(value); known != inputs_.end()) return known->second;
    const Expression& made = graph_[value];
    Inputs found{.is_movable = made.kind != ir::OpKind::Index || graph_.constant(value),
                 .has_function = made.kind >= ir::OpKind::Exp};
    if (made.kind == ir::OpKind::Read) {
      found.is_movable = positions_.contains(value) && !body_.reads_indirectly(value);
      if (found.is_movable) found.loads = {positions_.at(value)};
    }
    for (const Scalar operand : made.operands) {
      const Inputs& own = inputs_of(operand);
      found.loads.insert(own.loads.begin(), own.loads.end());
      found.is_movable &= own.is_movable;
      found.has_function |= own.has_function;
    }
    return inputs_[value] = std::move(found);
  }

  bool passes_exit(std::size_t load, std::size_t user) const {
    const std::size_t depth = body_.events[load].loops.size();
    return std::ranges::any_of(std::views::iota(load + 1, user + 1), [&](std::size_t at) {
      const std::vector<int>& loops = body_.events[at].loops;
      return loops.size() > depth && serial_.contains(loops[depth]);
    });
  }

  bool gains(Scalar value, std::size_t user) {
    const Inputs& inputs = inputs_of(value);
    if (!inputs.is_movable || inputs.loads.empty() || graph_[value].operands.empty()) return false;
    const std::size_t last = *inputs.loads.rbegin();
    const Event& place = body_.events[last];
    const bool is_repeated = body_.events[user].loops.size() > place.loops.size();
    const bool is_smaller = graph_[value].type == ir::Type::I1 || inputs.loads.size() > 1;
    if (!(inputs.has_function && is_repeated) &&
        !(is_smaller && !serial_.empty() && passes_exit(last, user)))
      return false;
    const auto covers = [&](std::size_t at) {
      return place.domain.is_subset(body_.events[at].domain);
    };
    return body_.events[user].domain.is_subset(place.domain) &&
           std::ranges::all_of(inputs.loads, covers);
  }

  void choose(Scalar value, std::size_t user, std::set<Scalar>& seen) {
    if (!seen.insert(value).second) return;
    if (gains(value, user)) {
      user = *inputs_of(value).loads.rbegin();
      chosen_.insert({user, value});
    }
    for (const Scalar operand : graph_[value].operands) choose(operand, user, seen);
    for (const Scalar subscript : graph_[value].element.subscripts) choose(subscript, user, seen);
  }

  void hoist(Scalar value, std::size_t after) {
    Event load = body_.events[after];
    load.condition.reset();
    load.value = value;
    Event store = load;
    store.kind = Event::Kind::Store;
    store.is_scratch = true;
    store.value = graph_.add(graph_[value]);
    const ir::Type type = graph_[value].type;
    store.target = body_.add_private(type, {}, load.loops, load.domain);
    graph_[value] = {.kind = ir::OpKind::Read, .type = type, .element = store.target};
    body_.events.insert(body_.events.begin() + static_cast<std::ptrdiff_t>(after) + 1,
                        {store, load});
  }

  Body& body_;
  Graph& graph_;
  std::map<Scalar, std::size_t> positions_;  ///< Of the loads.
  std::set<int> serial_;                     ///< The loops that hold an exit.
  std::map<Scalar, Inputs> inputs_;
  std::set<std::pair<std::size_t, Scalar>> chosen_;  ///< Each with the last load that it needs.
};

}  // namespace

void hoist_invariants(Body& body) { Hoister(body).run(); }

}  // namespace synapse::frontend
