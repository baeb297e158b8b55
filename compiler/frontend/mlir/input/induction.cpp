#include "compiler/frontend/mlir/input/induction.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include <set>

#include "compiler/ir/isl/affine.h"

namespace synapse::frontend {
namespace {

namespace scf = mlir::scf;

/// The buffers of reads that stand for what the probe does not follow.
constexpr int kLoaded = -1;
constexpr int kCarried = -2;

bool involves(const isl::set& set, const std::string& parameter) {
  const int at = isl_set_find_dim_by_name(set.get(), isl_dim_param, parameter.c_str());
  return at >= 0 && isl_set_involves_dims(set.get(), isl_dim_param, at, 1) == isl_bool_true;
}

/// Follows only a loop's integers, with a parameter for each that it carries.
class Probe {
 public:
  explicit Probe(Scope& scope) : scope_(scope), graph_(scope.body.graph) {}

  Induction induction(scf::WhileOp loop) {
    const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    const llvm::SaveAndRestore outside(graph_.domain);
    for (const auto [at, carried] : llvm::enumerate(loop.getBeforeArguments())) {
      unknown(carried, kCarried);
      if (!start(loop, at)) continue;
      scope_.scalars[carried] =
          graph_.index(poly::parameter(name(at)), scalar_type(carried.getType(), loop));
    }
    block(*loop.getBeforeBody());
    const Scalar test = scope_.scalar(loop.getConditionOp().getCondition());
    const isl::set going = graph_.possible(test);
    const isl::set around = std::exchange(graph_.domain, graph_.domain.intersect(going));
    pass(loop.getConditionOp().getArgs(), loop.getAfterArguments());
    block(*loop.getAfterBody());

    Induction found{.is_exact = graph_[test].holds.has_value(),
                    .tests_data = needs_data(scope_.body, test)};
    for (std::size_t at = 0; at < loop.getInits().size(); ++at) {
      found.steps.push_back(step(loop, at));
      if (!involves(going, name(at))) continue;
      found.is_exact = found.is_exact && found.steps.back();
      if (!found.counter && found.steps.back() == 1) found.counter = at;
    }
    count_trips(loop, going, around, found);
    return found;
  }

 private:
  std::string name(std::size_t carried) const {
    return fmt::format("carried{}_{}", depth_, carried);
  }

  std::optional<isl::pw_aff> start(scf::WhileOp loop, std::size_t at) const {
    const mlir::Value initial = loop.getInits()[at];
    if (!initial.getType().isIntOrIndex()) return std::nullopt;
    return graph_[scope_.scalar(initial)].unwrapped();
  }

  std::optional<std::int64_t> step(scf::WhileOp loop, std::size_t at) const {
    if (!start(loop, at)) return std::nullopt;
    const std::optional<isl::pw_aff>& next =
        graph_[scope_.scalar(loop.getYieldOp().getOperand(at))].unwrapped();
    if (!next || graph_.domain.is_empty()) return std::nullopt;
    const auto [least, most] = value_range(next->sub(poly::parameter(name(at))), graph_.domain);
    if (!least.is_int() || least.ne(most) || least.abs().gt(INT32_MAX)) return std::nullopt;
    return least.num_si();
  }

  void count_trips(scf::WhileOp loop, isl::set going, const isl::set& around,
                   Induction& found) const {
    const isl::pw_aff turn = poly::parameter("turn");
    for (const auto [at, step] : llvm::enumerate(found.steps)) {
      if (step && involves(going, name(at)))
        going = going.intersect(
            poly::parameter(name(at)).eq_set(start(loop, at)->add(turn.scale(*step))));
      going = going.project_out_param(name(at));
    }
    const isl::set ends = around.intersect(turn.ge_set(poly::constant(0))).subtract(going);
    const isl::space line = isl::space::unit(around.ctx()).add_unnamed_tuple(1);
    const isl::pw_aff first =
        poly::least(ends.unbind_params(poly::as_parameters(line, {"turn"})), 0);
    // Inside another probe, the outer counters have no bounds yet.
    if (!first.domain().is_empty() && (depth_ > 1 || around.is_subset(first.domain())))
      found.trips =
          isl::manage(isl_pw_aff_drop_unused_params(first.gist(around).coalesce().release()));
    found.is_exact = found.is_exact && found.trips;
  }

  void unknown(mlir::Value value, int buffer) {
    if (!value.getType().isIntOrIndexOrFloat()) return;
    const ir::Type type = scalar_type(value.getType(), value.getParentBlock()->getParentOp());
    scope_.scalars[value] =
        graph_.add({.kind = ir::OpKind::Read, .type = type, .element = {buffer}});
  }

  void pass(mlir::ValueRange from, mlir::ValueRange to) {
    for (const auto [source, target] : llvm::zip(from, to)) {
      if (source.getType().isIntOrIndexOrFloat()) scope_.pass(source, target);
    }
  }

  void block(mlir::Block& content) {
    for (mlir::Operation& op : content.without_terminator()) {
      for (const mlir::Value result : op.getResults())
        unknown(result, op.getNumRegions() > 0 ? kCarried : kLoaded);
      if (llvm::none_of(op.getResultTypes(), [](mlir::Type type) { return type.isIntOrIndex(); }))
        continue;
      if (auto loop = llvm::dyn_cast<scf::WhileOp>(op)) {
        inner_loop(loop);
      } else if (auto choice = llvm::dyn_cast<scf::IfOp>(op)) {
        branch(choice);
      } else if (llvm::all_of(op.getOperandTypes(),
                              [](mlir::Type type) { return type.isIntOrIndexOrFloat(); })) {
        import_arithmetic(scope_, &op);
      }
    }
  }

  void branch(scf::IfOp choice) {
    block(*choice.thenBlock());
    block(*choice.elseBlock());
    if (const std::optional<mlir::ValueRange> values = guarded_values(choice))
      return pass(*values, choice.getResults());
    for (const auto [at, result] : llvm::enumerate(choice.getResults())) {
      if (!result.getType().isIntOrIndex()) continue;
      const Subscripts in = scope_.list({choice.getCondition(), choice.thenYield().getOperand(at),
                                         choice.elseYield().getOperand(at)});
      scope_.scalars[result] = graph_.select(in[0], in[1], in[2]);
    }
  }

  /// Its results are what its test passes on at the end.
  void inner_loop(scf::WhileOp loop) {
    const auto matters = [](mlir::Value result) {
      return result.getType().isIntOrIndex() && !result.use_empty();
    };
    if (llvm::none_of(loop.getResults(), matters)) return;
    const Induction inner = induction(loop);
    if (!inner.is_exact) return;
    for (const auto [at, carried] : llvm::enumerate(loop.getBeforeArguments())) {
      unknown(carried, kCarried);
      if (!inner.steps[at]) continue;
      scope_.scalars[carried] =
          graph_.index(start(loop, at)->add(inner.trips->scale(*inner.steps[at])),
                       scalar_type(carried.getType(), loop));
    }
    block(*loop.getBeforeBody());
    pass(loop.getConditionOp().getArgs(), loop.getResults());
  }

  Scope& scope_;
  Graph& graph_;
  int depth_ = 0;
};

}  // namespace

Induction find_induction(Scope& scope, scf::WhileOp loop) {
  Graph& graph = scope.body.graph;
  const llvm::SaveAndRestore guessing(graph.trusts, true);
  const std::size_t known = graph.expressions().size();
  const Induction found = Probe(scope).induction(loop);
  graph.truncate(known);
  return found;
}

bool needs_data(const Body& body, Scalar value) {
  std::set<Scalar> seen;
  for (std::vector<Scalar> pending{value}; !pending.empty();) {
    const Expression& made = body.graph[pending.back()];
    pending.pop_back();
    const int buffer = made.element.buffer;
    if (made.kind == ir::OpKind::Read &&
        (buffer == kLoaded ||
         (buffer >= 0 && body.buffers[buffer].role != ir::Buffer::Role::Temporary)))
      return true;
    for (const Scalar operand : made.operands) {
      if (seen.insert(operand).second) pending.push_back(operand);
    }
  }
  return false;
}

}  // namespace synapse::frontend
