#include "compiler/ir/query.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/isl/context.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

template <typename Named>
int position(const Kernel& kernel, const std::vector<Named>& items, std::string_view name,
             std::string_view kind) {
  std::vector<std::string> known;
  for (const Named& item : items) {
    if (item.name == name) return static_cast<int>(known.size());
    known.push_back(item.name);
  }
  throw UserError("kernel {} has no {} '{}'; it has {}", kernel.name, kind, name,
                  fmt::join(known, ", "));
}

template <typename Object>
std::string c_text(const Object& object,
                   isl_printer* (*print)(isl_printer*, decltype(object.get()))) {
  isl_printer* printer = isl_printer_to_str(poly::context().get());
  printer = print(isl_printer_set_output_format(printer, ISL_FORMAT_C), object.get());
  const std::unique_ptr<char, decltype(&std::free)> text(isl_printer_get_str(printer), std::free);
  isl_printer_free(printer);
  return text ? text.get() : "?";
}

/// ISL prints only functions of parameters as C, so the indices become parameters first.
std::string affine_text(const Statement& statement, const isl::pw_aff& function) {
  isl::id_list ids(poly::context(), 0);
  for (const std::string& index : index_names(statement)) ids = ids.add(index);
  const isl::multi_id indices(statement.domain.space(), ids);
  return c_text(function.bind_domain(indices), isl_printer_print_pw_aff);
}

std::string access_text(const Kernel& kernel, const Statement& statement, const Access& access) {
  std::vector<std::string> subscripts;
  for (const Subscript& subscript : access.subscripts) {
    subscripts.push_back(subscript.affine ? affine_text(statement, *subscript.affine)
                                          : fmt::format("%{}", subscript.op));
  }
  return fmt::format("{}[{}]", kernel.buffers[access.buffer].name, fmt::join(subscripts, ", "));
}

std::string op_text(const Kernel& kernel, const Statement& statement, const Op& op) {
  switch (op.kind) {
    case OpKind::Constant:
      return is_float(op.type) ? fmt::to_string(op.real) : fmt::to_string(op.integer);
    case OpKind::Index:
      return affine_text(statement, *op.index);
    case OpKind::Read:
      return access_text(kernel, statement, op.access);
    default:
      return fmt::format("{} %{}", name(op.kind), fmt::join(op.operands, ", %"));
  }
}

}  // namespace

std::string_view name(OpKind kind) {
  // clang-format off
  static constexpr std::string_view kNames[] = {
      "constant", "index", "read",
      "add", "sub", "mul", "div", "rem", "udiv", "urem", "neg", "abs", "min", "max", "umin", "umax",
      "minnum", "maxnum", "and", "or", "xor", "shl", "lshr", "ashr",
      "eq", "ne", "lt", "le", "ult", "ule", "unordered", "select", "cast", "unsigned_cast", "bitcast",
      "scale",
      "exp", "log", "sqrt", "tanh", "erf", "sin", "cos", "pow", "floor", "ceil",
      "exp2", "expm1", "log2", "log10", "log1p", "cbrt", "tan", "asin", "acos", "atan",
      "sinh", "cosh", "asinh", "acosh", "atanh", "atan2"};
  // clang-format on
  static_assert(std::size(kNames) == kOpKindCount);
  return kNames[static_cast<int>(kind)];
}

int operand_count(OpKind kind) {
  if (kind <= OpKind::Read) return 0;
  if (kind == OpKind::Select || kind == OpKind::Scale) return 3;
  if (kind == OpKind::Pow || kind == OpKind::Atan2) return 2;
  return kind == OpKind::Neg || kind == OpKind::Abs || kind >= OpKind::Cast ? 1 : 2;
}

int buffer_index(const Kernel& kernel, std::string_view name) {
  return position(kernel, kernel.buffers, name, "buffer");
}

int statement_index(const Kernel& kernel, std::string_view name) {
  return position(kernel, kernel.statements, name, "statement");
}

std::vector<std::string> index_names(const Statement& statement) {
  std::vector<std::string> names;
  for (unsigned dim = 0; dim < statement.domain.tuple_dim(); ++dim) {
    const char* given = isl_set_get_dim_name(statement.domain.get(), isl_dim_set, dim);
    const bool usable = given != nullptr && std::ranges::count(names, given) == 0;
    names.push_back(usable ? given : fmt::format("i{}", dim));
  }
  return names;
}

int open_depth(const isl::set& domain) {
  int depth = static_cast<int>(domain.tuple_dim());
  while (depth > 0 && !domain.dim_max_val(depth - 1).eq(kOpenTrips - 1)) --depth;
  return depth;
}

bool uses_f64(const Statement& statement) {
  return std::ranges::count(statement.ops, Type::F64, &Op::type) > 0;
}

bool has_exits(const Kernel& kernel) {
  return std::ranges::any_of(kernel.statements, &Statement::ends_loop);
}

isl::union_set instances(const Kernel& kernel) {
  isl::union_set all = isl::union_set::empty(poly::context());
  for (const Statement& statement : kernel.statements) all = all.unite(statement.domain);
  return all;
}

std::string to_string(const Kernel& kernel) {
  static constexpr std::string_view kRoles[] = {"argument", "result", "temporary", "constant"};
  std::string text =
      fmt::format("kernel {}({})\n", kernel.name, fmt::join(kernel.parameters, ", "));
  for (const Buffer& buffer : kernel.buffers) {
    std::vector<std::string> sizes;
    for (const isl::aff& size : buffer.shape) sizes.push_back(c_text(size, isl_printer_print_aff));
    text += fmt::format("  {} {}: {}[{}]\n", kRoles[static_cast<int>(buffer.role)], buffer.name,
                        name(buffer.type), fmt::join(sizes, ", "));
  }
  for (const Statement& statement : kernel.statements) {
    text += fmt::format("  {}\n", poly::text(statement.domain));
    for (std::size_t at = 0; at < statement.ops.size(); ++at) {
      const Op& op = statement.ops[at];
      text += fmt::format("    %{}: {} = {}\n", at, name(op.type), op_text(kernel, statement, op));
    }
    text += fmt::format("    {} = %{}{}\n", access_text(kernel, statement, statement.target),
                        statement.value,
                        statement.condition ? fmt::format(" if %{}", *statement.condition) : "");
  }
  return text;
}

}  // namespace synapse::ir
