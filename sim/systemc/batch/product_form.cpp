#include "sim/systemc/batch/product_form.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <utility>

#include "sim/systemc/batch/kernels.h"

namespace synapse::sim::model {
namespace {

/// A node in one wave, which counts from a period's first iteration.
struct Moment {
  const CircuitNode* node = nullptr;
  int wave = 0;
};

/// Follows each store back to its loads, and fails at the first node that does not fit.
class ProductMatcher {
 public:
  ProductMatcher(const Graph& graph, const ArrayProgram& program)
      : nodes_(graph.nodes), streams_(program.streams) {}

  std::optional<ProductForm> match() && {
    std::vector<const CircuitNode*> sinks;
    for (const CircuitNode& node : nodes_) {
      if (node.is_sink()) sinks.push_back(&node);
    }
    std::ranges::stable_sort(sinks, {}, [&](const CircuitNode* sink) {
      return streams_[sink->stream].descriptor.address.base;
    });
    const auto fits = [&](const CircuitNode* sink) { return add_column(*sink); };
    if (sinks.empty() || !std::ranges::all_of(sinks, fits)) return std::nullopt;
    return std::move(form_);
  }

 private:
  using Sample = ProductForm::Sample;

  bool add_column(const CircuitNode& sink) {
    if (sink.kind != NodeKind::Store || sink.inputs.size() != 1) return false;
    const Moment stored = input({&sink, streams_[sink.stream].descriptor.stage}, 0);
    const bool holds_factor = stored.node->kind == NodeKind::Products;
    if (!holds_factor && stored.node->kind != NodeKind::Overlay) return false;
    const std::optional<std::vector<int>> left =
        holds_factor ? add_chain(stored) : add_drain(stored);
    if (!left) return false;
    if (form_.stores.empty())
      std::tie(form_.holds_factor, form_.left) = std::pair(holds_factor, *left);
    form_.stores.push_back(sink.stream);
    return form_.holds_factor == holds_factor && form_.left == *left;
  }

  /// These two give the loads of the left factor.
  std::optional<std::vector<int>> add_chain(Moment products) {
    const CircuitNode& node = *products.node;
    if (node.triggers[0].stage != products.wave || !is_like_others(products, node.opcode))
      return std::nullopt;
    std::vector<int> left;
    for (std::size_t at = 1; at < node.inputs.size(); at += 2) {
      const std::optional<Sample> factor = sample(input(products, at));
      const std::optional<Sample> held = sample(before_holds(input(products, at + 1)));
      if (!factor || factor->position != 0 || !held || held->position < 0) return std::nullopt;
      form_.last_position = std::max(form_.last_position, held->position);
      left.push_back(factor->stream);
      form_.right.push_back(*held);
    }
    return left;
  }

  std::optional<std::vector<int>> add_drain(Moment overlay) {
    const int rows = static_cast<int>(overlay.node->triggers.size());
    form_.least_period = std::max(form_.least_period, rows);
    std::vector<std::array<Sample, 2>> factors(rows, {Sample{-1}, Sample{-1}});
    std::vector<Moment> restarts;
    for (int at = 0; at < rows; ++at) {
      const arch::Trigger shown = overlay.node->triggers[at];
      const int row = rows + shown.stage - overlay.wave;
      const Moment total = before_holds(input({overlay.node, shown.stage}, at + 1));
      if (row < 0 || row >= rows || factors[row][0].stream >= 0 || !is_period(shown) ||
          total.node->kind != NodeKind::Reduction ||
          total.node->triggers[0].stage != total.wave + 1)
        return std::nullopt;
      const Moment restart{total.node, total.wave + 1};
      for (const int side : {0, 1}) {
        const std::optional<Sample> factor = sample(input(restart, 1 + side));
        if (!factor || factor->position != 0) return std::nullopt;
        factors[row][side] = *factor;
      }
      restarts.push_back(restart);
    }
    const auto is_shared = [&](int side) {
      return std::ranges::all_of(factors, [&](auto& own) { return own[side] == factors[0][side]; });
    };
    const int right = is_shared(1) ? 1 : 0;
    const auto fits = [&](Moment restart) {
      const arch::Opcode own = restart.node->opcode;
      return adds_product(own) &&
             is_like_others(restart, right == 1 ? own : with_factors_swapped(own));
    };
    if (!is_shared(right) || !std::ranges::all_of(restarts, fits)) return std::nullopt;
    form_.right.push_back(factors[0][right]);
    std::vector<int> left(rows);
    for (int row = 0; row < rows; ++row) left[row] = factors[row][1 - right].stream;
    return left;
  }

  /// Whether a sum has the period and the operation of all the others, and a fixed start.
  bool is_like_others(Moment sum, arch::Opcode opcode) {
    const Moment initial = input(sum, 0);
    if (form_.opcode == arch::Opcode::Nop) form_.opcode = opcode;
    if (initials_.insert(initial.node).second) form_.initials.push_back(*initial.node);
    const NodeKind kind = initial.node->kind;
    const bool is_fixed =
        (kind == NodeKind::Constant || kind == NodeKind::Immediate) && initial.wave >= 0;
    return is_period(sum.node->triggers[0]) && opcode == form_.opcode &&
           (is_fixed || initial.node == nodes_.data());
  }

  bool is_period(arch::Trigger trigger) {
    if (form_.threshold == 0) form_.threshold = trigger.threshold;
    return trigger.threshold == form_.threshold && trigger.threshold <= arch::kStepFirst;
  }

  Moment input(Moment reader, std::size_t position) const {
    const Ref ref = reader.node->inputs[position];
    return {&nodes_[ref.node], reader.wave - ref.delay};
  }

  /// Passes through each `Hold` that has taken its value between the same two periods.
  Moment before_holds(Moment moment) {
    while (moment.node->kind == NodeKind::Hold) {
      const arch::Trigger taken = moment.node->triggers[0];
      if (!is_period(taken) || taken.stage > moment.wave) break;
      form_.least_period = std::max(form_.least_period, moment.wave - taken.stage + 1);
      moment = input({moment.node, taken.stage}, 0);
    }
    return moment;
  }

  std::optional<Sample> sample(Moment load) const {
    if (load.node->kind != NodeKind::Load || streams_[load.node->stream].counts)
      return std::nullopt;
    return Sample{load.node->stream, load.wave - streams_[load.node->stream].descriptor.stage};
  }

  const std::vector<CircuitNode>& nodes_;
  const std::vector<Stream>& streams_;
  std::set<const CircuitNode*> initials_;
  ProductForm form_;
};

}  // namespace

std::optional<ProductForm> find_product(const Graph& graph, const ArrayProgram& program) {
  return ProductMatcher(graph, program).match();
}

}  // namespace synapse::sim::model
