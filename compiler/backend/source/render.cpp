#include "compiler/backend/source/render.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "compiler/backend/source/blocks.h"
#include "compiler/backend/source/loops.h"
#include "compiler/backend/source/operation.h"
#include "compiler/schedule/transform.h"
#include "support/error.h"

namespace synapse::render {
namespace {

using Role = ir::Buffer::Role;

/// What a GPU thread may keep for itself; a larger temporary stays in device memory.
constexpr std::int64_t kMaxPrivateBytes = 8 << 10;

constexpr std::string_view kIndexMacros = R"(#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define floord(n, d) ((n) < 0 ? -((-(n) + (d) - 1) / (d)) : (n) / (d)))";

std::string function_name(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return !ir::is_identifier(std::string{'_', c}); }, '_');
  return "synapse_" + name + "_run";
}

class ModulePrinter {
 public:
  ModulePrinter(const ir::Kernel& kernel, const poly::Schedule& schedule, const Dialect& dialect)
      : kernel_(kernel), schedule_(schedule), tree_(schedule.tree()), printer_{kernel, dialect} {
    printer_.storage = assign_storage(
        kernel, tree_, dialect.is_gpu ? std::optional(kMaxPrivateBytes) : std::nullopt);
    printer_.shows_nan_bits = reads_float_bits(kernel);
    result_.sizes = size_names(kernel, schedule);
  }

  Rendered print() {
    const Dialect& dialect = printer_.dialect;
    printer_.line("// The kernel {} in {}, written by Synapse.", poly::comment_text(kernel_.name),
                  dialect.name);
    if (dialect.is_gpu) {
      printer_.line(
          "// Launch the functions in order, each with any number of groups of GROUP_THREADS "
          "threads.");
      printer_.line("// A temporary must start as zeros.");
    } else {
      printer_.line("// The function returns 0, or 1 if memory ran out.");
    }
    list_buffers(Role::Argument, "argument");
    list_buffers(Role::Result, "result");
    list_buffers(Role::Temporary, "temporary");
    if (dialect.is_gpu) printer_.line("#define GROUP_THREADS {}", kGroupThreads);
    printer_.line("{}\n{}{}", dialect.prelude, kIndexMacros,
                  function_definitions(kernel_, dialect));
    for (int buffer : buffers_with(Role::Constant)) print_constant(buffer);
    if (!dialect.is_gpu) {
      print_cpu_function();
    } else if (!poly::instances(tree_).is_empty()) {
      for (const poly::TreeNode& nest : poly::steps(tree_)) print_gpu_function(nest);
    }
    result_.source = printer_.out.text();
    return result_;
  }

 private:
  std::vector<int> buffers_with(Role role) const {
    std::vector<int> buffers;
    for (int at = 0; at < std::ssize(kernel_.buffers); ++at) {
      if (kernel_.buffers[at].role == role && !printer_.storage[at].local) buffers.push_back(at);
    }
    return buffers;
  }

  /// For a caller who allocates them.
  void list_buffers(Role role, std::string_view word) {
    for (int buffer : buffers_with(role)) {
      std::string shape;
      for (int dim : printer_.storage[buffer].dims)
        shape += fmt::format("[{}]", printer_.extent(buffer, dim));
      printer_.line("//   {} {} {}{}", word, printer_.buffer_type(buffer),
                    printer_.buffer_name(buffer), shape);
    }
  }

  void print_constant(int position) {
    constexpr std::size_t kPerLine = 8;
    const ir::Buffer& buffer = kernel_.buffers[position];
    const std::size_t size = byte_size(buffer.type);
    const std::string name = printer_.buffer_name(position);
    const std::string count = printer_.element_count(position);
    const std::string type = printer_.buffer_type(position);
    const std::string_view place = printer_.dialect.constant_array;
    // NVRTC 11 takes no infinity or NaN in an initialiser, so an array with one is given as bits.
    const bool as_bits = !is_finite(buffer.type, buffer.contents);
    const ir::Type written = !as_bits ? buffer.type : size == 4 ? ir::Type::I32 : ir::Type::I64;
    if (as_bits) {
      printer_.line("\n#define {0} {0}_union.values", name);
      printer_.line("{0} union {{ {1} bits[{2}]; {3} values[{2}]; }} {4}_union = {{{{", place,
                    ir::name(written), count, type, name);
    } else {
      printer_.line("\n{} {} {}[{}] = {{", place, type, name, count);
    }
    for (std::size_t first = 0; first < buffer.contents.size(); first += kPerLine * size) {
      std::vector<std::string> row;
      for (std::size_t at = first; at < buffer.contents.size() && row.size() < kPerLine;
           at += size) {
        row.push_back(element_literal(written, &buffer.contents[at]));
      }
      printer_.line("  {},", fmt::join(row, ", "));
    }
    printer_.line("{};", as_bits ? "}}" : "}");
  }

  void open_function(const Function& function) {
    const Dialect& dialect = printer_.dialect;
    std::vector<std::string> parameters;
    const auto add = [&](std::string_view pattern, const std::string& type,
                         const std::string& name) {
      parameters.push_back(fmt::format(fmt::runtime(pattern), type, name, parameters.size()));
    };
    for (int buffer : function.buffers) {
      const bool written = std::ranges::any_of(
          kernel_.statements, [&](const ir::Statement& s) { return s.target.buffer == buffer; });
      add(dialect.buffer_parameter, (written ? "" : "const ") + printer_.buffer_type(buffer),
          printer_.buffer_name(buffer));
    }
    for (const std::string& size : result_.sizes)
      add(dialect.size_parameter, "i64", size + kSizeSuffix);
    if (dialect.max_parameters != 0 && std::ssize(parameters) > dialect.max_parameters) {
      throw UserError("{} needs {} buffers and sizes, and {} allows {}", function.name,
                      parameters.size(), dialect.name, dialect.max_parameters);
    }
    if (!dialect.position_parameters.empty()) parameters.emplace_back(dialect.position_parameters);
    printer_.open("\n{} {}(\n    {})", dialect.function_head, function.name,
                  fmt::join(parameters, ",\n    "));
    if (!dialect.position_locals.empty()) printer_.line("{}", dialect.position_locals);
    result_.functions.push_back(function);
  }

  void print_nest(const poly::TreeNode& nest) {
    const std::optional<poly::BlockableNest> blockable =
        nest.tiling.local ? poly::find_blockable(kernel_, nest) : std::nullopt;
    if (blockable) return print_blocks(printer_, *blockable, nest.tiling);
    print_loops(printer_, nest, schedule_.dependences());
  }

  void print_cpu_function() {
    std::vector<int> given = buffers_with(Role::Argument);
    std::ranges::copy(buffers_with(Role::Result), std::back_inserter(given));
    open_function({function_name(kernel_.name), given});
    printer_.line("int failed = 0;");
    const std::vector<int> temporaries = buffers_with(Role::Temporary);
    for (int buffer : temporaries) {
      printer_.line("{0}* restrict {1} = calloc({2}, sizeof({0}));", printer_.buffer_type(buffer),
                    printer_.buffer_name(buffer), printer_.element_count(buffer));
      printer_.line("if (!{}) failed = 1;", printer_.buffer_name(buffer));
    }
    if (!poly::instances(tree_).is_empty()) {
      printer_.open("if (!failed)");
      for (const poly::TreeNode& nest : poly::steps(tree_)) print_nest(nest);
      printer_.out.close();
    }
    for (int buffer : temporaries) printer_.line("free({});", printer_.buffer_name(buffer));
    printer_.line("return failed;");
    printer_.out.close();
  }

  void print_gpu_function(const poly::TreeNode& nest) {
    std::set<int> used;
    for (const ir::Statement& statement : kernel_.statements) {
      if (poly::instances(nest, statement.name).is_empty()) continue;
      used.insert(statement.target.buffer);
      for (const ir::Op& op : statement.ops) {
        if (op.kind == ir::OpKind::Read) used.insert(op.access.buffer);
      }
    }
    std::erase_if(used, [&](int buffer) {
      return printer_.storage[buffer].local || kernel_.buffers[buffer].role == Role::Constant;
    });
    open_function({function_name(kernel_.name) + std::to_string(result_.functions.size()),
                   {used.begin(), used.end()}});
    print_nest(nest);
    printer_.out.close();
  }

  const ir::Kernel& kernel_;
  const poly::Schedule& schedule_;
  poly::TreeNode tree_;
  Printer printer_;
  Rendered result_;
};

}  // namespace

std::vector<std::string> size_names(const ir::Kernel& kernel, const poly::Schedule& schedule) {
  std::vector<std::string> names = kernel.parameters;
  for (const std::string& name : poly::tile_parameters(schedule.tree())) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

Rendered render(const ir::Kernel& kernel, const poly::Schedule& schedule, Language language) {
  return ModulePrinter(kernel, schedule, dialect_of(language)).print();
}

poly::Schedule default_schedule(const ir::Kernel& kernel) {
  poly::Schedule schedule(kernel);
  std::vector<poly::TreeNode> nests;
  for (const poly::TreeNode& nest : poly::steps(schedule.tree())) {
    std::vector<poly::TreeNode> apart;
    for (const std::string& name : poly::statement_names(nest)) {
      apart.push_back(poly::restricted(nest, poly::instances(nest, name)));
    }
    const poly::TreeNode distributed = poly::sequence(apart);
    const bool pays =
        poly::has_blockable_reduction(kernel, distributed) && schedule.allows(distributed);
    nests.push_back(pays ? distributed : nest);
  }
  schedule.replace(poly::sequence(nests), "distribution");
  if (poly::has_blockable_reduction(kernel, schedule.tree())) {
    poly::tile_blocks(kernel, schedule, {.block = "64", .registers = 4});
  }
  return schedule;
}

}  // namespace synapse::render
