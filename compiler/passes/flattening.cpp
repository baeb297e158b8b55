#include "compiler/passes/flattening.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "compiler/ir/isl/affine.h"
#include "compiler/passes/flatten/machine.h"
#include "compiler/passes/forms.h"
#include "compiler/schedule/tiler.h"

namespace synapse::compiler {
namespace {

using poly::TreeNode;

/// From here on, an affine loop is quicker as a launch of its own.
constexpr std::int64_t kLongLoop = 32;
/// The mapper needs the other slots for its routes.
constexpr double kUsableSlots = 0.5;
constexpr int kMostOperations = 200;

int count_loops(const TreeNode& node) {
  int count = node.kind == TreeNode::Kind::Loop ? 1 : 0;
  for (const TreeNode& child : node.children) count += count_loops(child);
  return count;
}

TreeNode in_order(const std::vector<ir::Statement>& statements) {
  std::vector<TreeNode> leaves;
  leaves.reserve(statements.size());
  for (const ir::Statement& statement : statements) leaves.push_back(poly::leaf(statement.domain));
  return poly::sequence(std::move(leaves));
}

class NestFlattener {
 public:
  NestFlattener(const Function& function, ir::Kernel& kernel, const arch::Architecture& arch,
                const std::multiset<int>& refused, std::map<std::string, int>& loops, int& number)
      : function_(function),
        kernel_(kernel),
        arch_(arch),
        refused_(refused),
        loops_(loops),
        number_(number) {}

  /// `depth` loops stand around the node.
  TreeNode rewrite(const TreeNode& node, int depth) {
    const bool is_loop = node.kind == TreeNode::Kind::Loop;
    if (is_loop) {
      const int own = number_++;
      if (std::optional<TreeNode> flat = flattened(node, depth, own)) {
        number_ += count_loops(node) - 1;
        return *std::move(flat);
      }
    }
    if (node.children.empty()) return node;
    std::vector<TreeNode> children;
    children.reserve(node.children.size());
    for (const TreeNode& child : node.children)
      children.push_back(rewrite(child, depth + (is_loop ? 1 : 0)));
    TreeNode body = poly::sequence(std::move(children));
    return is_loop ? poly::in_index_loops(depth, depth + 1, std::move(body)) : body;
  }

 private:
  std::vector<ir::Statement> statements_in(const TreeNode& node) const {
    std::vector<ir::Statement> found;
    poly::instances(node).foreach_set([&](const isl::set& instances) {
      found.push_back(
          kernel_.statements[ir::statement_index(kernel_, poly::tuple_name(instances))]);
    });
    return found;
  }

  bool has_long_loop(const TreeNode& node, int depth) const {
    if (node.kind != TreeNode::Kind::Loop)
      return std::ranges::any_of(
          node.children, [&](const TreeNode& child) { return has_long_loop(child, depth); });
    const std::vector<ir::Statement> inside = statements_in(node);
    if (std::ranges::any_of(inside, &ir::Statement::ends_loop))
      return has_long_loop(node.children[0], depth + 1);
    return std::ranges::any_of(inside, [&](const ir::Statement& statement) {
      std::int64_t trips = 1;
      for (int loop = depth;
           loop < static_cast<int>(statement.domain.tuple_dim()) && trips < kLongLoop; ++loop)
        trips *=
            statement.domain.dim_max_val(loop).sub(statement.domain.dim_min_val(loop)).num_si() + 1;
      return trips >= kLongLoop;
    });
  }

  /// Without counters, the scratchpad must hold every buffer whole.
  bool buffers_fit(const std::vector<ir::Statement>& statements) const {
    std::set<int> used;
    for (const ir::Statement& statement : statements) {
      used.insert(statement.target.buffer);
      for (const ir::Op& op : statement.ops) {
        if (op.kind == ir::OpKind::Read) used.insert(op.access.buffer);
      }
    }
    std::int64_t bytes = 0;
    for (const int at : used) {
      const ir::Buffer& buffer = kernel_.buffers[at];
      bytes += ir::element_count(ir::static_shape(buffer)) *
               std::max(arch_.is_packed() ? 1 : 4, ir::byte_size(buffer.type));
    }
    return bytes <= std::int64_t{4} * arch_.banks() * arch_.bank_rows();
  }

  bool is_candidate(const TreeNode& node, int depth,
                    const std::vector<ir::Statement>& inside) const {
    if (std::ranges::none_of(inside, &ir::Statement::ends_loop) ||
        std::ranges::any_of(inside, ir::uses_f64))
      return false;
    // A lone loop with a bound keeps its streams.
    if (count_loops(node) == 1) return ir::open_depth(inside[0].domain) > depth;
    return !has_long_loop(node, depth) && buffers_fit(inside);
  }

  std::optional<TreeNode> flattened(const TreeNode& node, int depth, int number) {
    const std::vector<ir::Statement> old = statements_in(node);
    const std::size_t refusals = refused_.count(number);
    if (refusals >= (count_loops(node) > 1 ? 2U : 1U) || !is_candidate(node, depth, old))
      return std::nullopt;
    const std::size_t buffers = kernel_.buffers.size();
    const flatten::Machine machine = flatten::make_machine(
        kernel_, node, depth, unused_prefix(function_, kernel_, fmt::format("L{}_", number)),
        refusals == 0 ? flatten::Stops::AtInnermostLoops : flatten::Stops::AtEveryLoop);
    const double slots = static_cast<double>(arch_.tiles().size()) * arch_.control_words();
    if (machine.operations > std::min<double>(kUsableSlots * slots, kMostOperations)) {
      kernel_.buffers.resize(buffers);
      return std::nullopt;
    }
    std::erase_if(kernel_.statements, [&](const ir::Statement& statement) {
      return std::ranges::count(old, statement.name, &ir::Statement::name) > 0;
    });
    for (const auto* made : {&machine.start, &machine.body}) {
      for (const ir::Statement& statement : *made) {
        kernel_.statements.push_back(statement);
        loops_[statement.name] = number;
      }
    }
    return poly::sequence(
        {in_order(machine.start), poly::in_index_loops(depth, depth + 1, in_order(machine.body))});
  }

  const Function& function_;
  ir::Kernel& kernel_;
  const arch::Architecture& arch_;
  const std::multiset<int>& refused_;
  std::map<std::string, int>& loops_;
  int& number_;
};

}  // namespace

Flattening::Flattening(Function source, const arch::Architecture& arch)
    : source_(std::move(source)), arch_(&arch) {
  flatten();
}

std::set<std::string> Flattening::statements() const {
  const auto names = loops_ | std::views::keys;
  return {names.begin(), names.end()};
}

bool Flattening::retreat(const std::set<std::string>& statements) {
  std::set<int> blamed;
  for (const auto& [name, loop] : loops_) {
    // A phase of a statement, or a helper, has more after its name.
    const auto next = statements.lower_bound(name + "_");
    if (statements.contains(name) || (next != statements.end() && next->starts_with(name + "_")))
      blamed.insert(loop);
  }
  if (blamed.empty()) return false;
  refused_.merge(blamed);
  flatten();
  return true;
}

void Flattening::flatten() {
  function_ = source_;
  loops_.clear();
  int number = 0;
  for (Part& part : function_.parts) {
    auto* kernel = std::get_if<ir::Kernel>(&part);
    if (kernel == nullptr || !ir::has_exits(*kernel)) continue;
    const auto known = std::ssize(kernel->buffers);
    NestFlattener flattener(function_, *kernel, *arch_, refused_, loops_, number);
    kernel->order = poly::to_schedule(flattener.rewrite(poly::to_tree(kernel->order), 0));
    function_.buffers.insert(function_.buffers.end(), kernel->buffers.begin() + known,
                             kernel->buffers.end());
  }
}

}  // namespace synapse::compiler
