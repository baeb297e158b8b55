#include "compiler/schedule/ast.h"

#include <fmt/format.h>
#include <isl/ast_build.h>
#include <isl/schedule_node.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

bool in_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; }

int loop_depth(const TreeNode& node) {
  int deepest = 0;
  for (const TreeNode& child : node.children) deepest = std::max(deepest, loop_depth(child));
  return deepest + (node.kind == TreeNode::Kind::Loop ? 1 : 0);
}

/// ISL sees each mark or tiling as one statement over the loops around it. Its inside is generated
/// apart, with those loops' values, and then the tile's bounds, as further parameters.
class Generator {
 public:
  explicit Generator(const AstOptions& options)
      : options_(options), write_{options.parameter_suffix} {}

  /// `depth` loops are open already.
  Ast generate(const TreeNode& tree, const isl::set& known, int depth) {
    isl::id_list counters(context(), 0);
    for (int at = 0; at < loop_depth(tree); ++at)
      counters = counters.add(identifier(counter(depth + at)));
    const isl::ast_build build = isl::manage(isl_ast_build_set_iterators(
        isl::ast_build::from_context(known).release(), counters.release()));
    const TreeNode outlined = outline(tree, {}, depth);
    return convert(build.node_from(split(to_schedule(outlined))), known, {});
  }

 private:
  struct Cut {
    TreeNode node;
    Members outer;
    isl::set iterations;
    int depth = 0;
  };

  std::string counter(int depth) const {
    return fmt::format("${}{}", options_.counter_prefix, depth);
  }

  TreeNode outline(const TreeNode& node, Members outer, int depth) {
    if (node.kind == TreeNode::Kind::Mark || node.kind == TreeNode::Kind::Tile) {
      const isl::union_set values = iterations(instances(node), outer).range();
      if (values.is_empty()) return leaf(values);
      const isl::id name = identifier(fmt::format("${}", cuts_.size()));
      cuts_.push_back(
          {node, outer,
           isl::manage(isl_set_set_tuple_id(values.as_set().coalesce().release(), name.copy())),
           depth + static_cast<int>(outer.size())});
      return leaf(cuts_.back().iterations);
    }
    const int own = static_cast<int>(outer.size());
    const std::size_t first = cuts_.size();
    TreeNode copy = node;
    if (node.member) outer.push_back(*node.member);
    for (TreeNode& child : copy.children) child = outline(child, outer, depth);
    for (std::size_t at = first; node.member && at < cuts_.size(); ++at) {
      copy.member = copy.member->union_add(index(cuts_[at].iterations, own));
    }
    return node.parallel ? mark(counter(depth + own), copy) : copy;
  }

  isl::schedule split(const isl::schedule& schedule) const {
    if (options_.splitting == AstOptions::Splitting::Default) return schedule;
    const auto split_band = [&](const isl::schedule_node& node) -> isl::schedule_node {
      if (!node.isa<isl::schedule_node_band>()) return node;
      auto band = node.as<isl::schedule_node_band>();
      for (int at = 0; at < static_cast<int>(band.n_member()); ++at) {
        if (isl_schedule_node_band_member_get_ast_loop_type(band.get(), at) == isl_ast_loop_unroll)
          continue;
        band = options_.splitting == AstOptions::Splitting::Atomic
                   ? band.member_set_ast_loop_atomic(at)
                   : band.member_set_ast_loop_separate(at);
      }
      return band;
    };
    return schedule.root().map_descendant_bottom_up(split_band).schedule();
  }

  Ast convert(const isl::ast_node& node, const isl::set& known, std::set<std::string> parallel) {
    const auto child = [&](const isl::ast_node& next) { return convert(next, known, parallel); };
    if (node.isa<isl::ast_node_mark>()) {
      parallel.insert(node.as<isl::ast_node_mark>().id().name());
      return child(node.as<isl::ast_node_mark>().node());
    }
    if (node.isa<isl::ast_node_user>()) {
      return call(node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>(), known);
    }
    if (node.isa<isl::ast_node_for>()) {
      const auto loop = node.as<isl::ast_node_for>();
      return {Ast::Kind::For,
              write_(loop.iterator()),
              {write_(loop.init()), write_(loop.cond()), write_(loop.inc())},
              {child(loop.body())},
              parallel.contains(loop.iterator().as<isl::ast_expr_id>().id().name())};
    }
    Ast result;
    if (node.isa<isl::ast_node_if>()) {
      const auto branch = node.as<isl::ast_node_if>();
      result = {Ast::Kind::If, "", {write_(branch.cond())}, {child(branch.then_node())}};
      if (branch.has_else_node()) result.children.push_back(child(branch.else_node()));
    } else {
      node.as<isl::ast_node_block>().children().foreach (
          [&](const isl::ast_node& next) { result.children.push_back(child(next)); });
    }
    return result;
  }

  Ast call(const isl::ast_expr_op& expr, const isl::set& known) {
    Ast call{Ast::Kind::Call, expr.arg(0).as<isl::ast_expr_id>().id().name()};
    for (unsigned at = 1; at < expr.n_arg(); ++at) call.values.push_back(write_(expr.arg(at)));
    if (!call.name.starts_with('$')) return call;
    return expand(Cut(cuts_[std::stoi(call.name.substr(1))]), call.values, known);
  }

  Ast expand(const Cut& cut, const std::vector<std::string>& values, const isl::set& outside) {
    std::vector<std::string> names;
    isl::union_set chosen = instances(cut.node);
    for (std::size_t at = 0; at < values.size(); ++at) {
      names.push_back(fmt::format("$outer{}", write_.aliases.size()));
      const bool plain = std::ranges::all_of(values[at], in_name);
      write_.aliases[names.back()] = plain ? values[at] : fmt::format("({})", values[at]);
      chosen = chosen.intersect(cut.outer[at].bind(identifier(names.back())));
    }
    const isl::set known =
        cut.iterations.bind(as_parameters(cut.iterations.space(), names)).intersect(outside);
    const TreeNode body = restricted(cut.node.children[0], chosen);
    if (cut.node.kind == TreeNode::Kind::Tile)
      return tile_loops(cut.node.tiling, body, known, cut.depth);
    return {Ast::Kind::Mark, cut.node.label, {}, {generate(body, known, cut.depth)}};
  }

  /// Tiles cover the band's bounding box, and ISL bounds the loops inside each by the real domain.
  Ast tile_loops(const Tiling& tiling, TreeNode band, isl::set known, int depth) {
    const isl::set outside = known;
    const isl::union_set all = instances(band);
    isl::union_set in_tile = all;
    Ast result;
    Ast* inner = &result;
    TreeNode* loop = &band;
    bool parallel = true;
    std::vector<Ast> lets;
    for (const TileSize& size : tiling.sizes) {
      const isl::set values = iterations(all, {*loop->member}).range().as_set();
      const std::string first = counter(depth++);
      const std::string last = first + "_last";
      const isl::pw_aff low = least(values, 0);
      const isl::pw_aff high = greatest(values, 0);
      const std::string name = first.substr(1);
      std::string end = write_(high, outside);
      // Of what ISL writes for a number, only a choice binds less tightly than the loop's test.
      if (end.find('?') != std::string::npos) end = fmt::format("({})", end);
      std::string step = size.block + (size.is_symbolic() ? options_.parameter_suffix : "");
      if (size.registers > 1) step += fmt::format(" * {}", size.registers);
      parallel = parallel && loop->parallel;
      if (parallel) loop->parallel = false;
      inner->children.push_back({Ast::Kind::For,
                                 name,
                                 {write_(low, outside), fmt::format("{} <= {}", name, end), step},
                                 {Ast{}},
                                 parallel});
      inner = &inner->children.back().children[0];
      lets.push_back(
          {Ast::Kind::Let, last.substr(1), {fmt::format("min({} + {} - 1, {})", name, step, end)}});
      known = known.intersect(low.le_set(parameter(first)))
                  .intersect(parameter(first).le_set(parameter(last)))
                  .intersect(parameter(last).le_set(high));
      const isl::pw_aff value = index(values, 0);
      const isl::set range =
          value.ge_set(parameter(first).insert_domain(values.space()))
              .intersect(value.le_set(parameter(last).insert_domain(values.space())));
      in_tile = iterations(in_tile, {*loop->member}).intersect_range(range).domain();
      loop = &loop->children[0];
    }
    inner->children = lets;
    inner->children.push_back(generate(restricted(band, in_tile), known, depth));
    return result;
  }

  const AstOptions& options_;
  ExprWriter write_;
  std::vector<Cut> cuts_;
};

}  // namespace

std::string ExprWriter::operator()(const isl::ast_expr& expr) const {
  const std::string text = expr.to_C_str();
  std::string renamed;
  for (auto at = text.begin(); at != text.end();) {
    const auto end = std::find_if_not(at, text.end(), in_name);
    const std::string word(at, end);
    at = end;
    if (word.empty()) {
      renamed += *at++;
    } else if (word[0] == '$') {
      renamed += aliases.contains(word) ? aliases.at(word) : word.substr(1);
    } else {
      const bool is_call = end != text.end() && *end == '(';
      renamed += ir::is_identifier(word) && !is_call ? word + parameter_suffix : word;
    }
  }
  return renamed;
}

std::string ExprWriter::operator()(const isl::pw_aff& function, const isl::set& known) const {
  const isl::set aligned = known.intersect(function.domain());
  return aligned.is_empty() ? "0"
                            : (*this)(isl::ast_build::from_context(aligned).expr_from(function));
}

std::string ExprWriter::operator()(const isl::set& condition, const isl::set& known) const {
  const isl::ast_build build =
      isl::ast_build::from_context(known.intersect(condition.space().universe_set()));
  return (*this)(isl::manage(isl_ast_build_expr_from_set(build.get(), condition.copy())));
}

std::string describe_function(const isl::pw_aff& function, const isl::set& domain) {
  std::vector<std::string> names = ir::index_names({.domain = domain});
  for (std::string& name : names) name.insert(0, "$");
  const isl::pw_aff bound = function.bind_domain(as_parameters(domain.space(), names));
  return ExprWriter{}(bound, bound.domain());
}

Ast generate_ast(const TreeNode& tree, const AstOptions& options) {
  if (!ir::is_identifier(options.counter_prefix)) {
    throw UserError("the counters' prefix '{}' must be a C identifier", options.counter_prefix);
  }
  const isl::set anything = isl::space::unit(context()).universe_set();
  return Generator(options).generate(tree, options.known.value_or(anything), 0);
}

}  // namespace synapse::poly
