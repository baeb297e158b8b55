#include <algorithm>
#include <cctype>
#include <set>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

bool needs_integers(OpKind kind) {
  using enum OpKind;
  return kind == Udiv || kind == Urem || kind == Umin || kind == Umax || kind == Ult ||
         kind == Ule || (kind >= And && kind <= Ashr);
}

bool needs_floats(OpKind kind) {
  using enum OpKind;
  return kind == MinNum || kind == MaxNum || kind == Unordered || kind >= Exp;
}

bool types_agree(const Statement& statement, const Op& op) {
  const auto type = [&](int operand) { return statement.ops[op.operands[operand]].type; };
  switch (op.kind) {
    case OpKind::Cast:
    case OpKind::UnsignedCast:
      return is_narrow_float(type(0)) ? op.type == Type::F32
                                      : !is_narrow_float(op.type) || type(0) == Type::F32;
    case OpKind::Scale:
      return false;
    case OpKind::Bitcast:
      return type(0) == op.type ||
             (byte_size(type(0)) == byte_size(op.type) && byte_size(op.type) >= 2 &&
              is_float(type(0)) != is_float(op.type));
    case OpKind::Select:
      return type(0) == Type::I1 && type(1) == op.type && type(2) == op.type;
    default:
      if (is_narrow_float(type(0))) return false;
      if (is_float(type(0)) ? needs_integers(op.kind) : needs_floats(op.kind)) return false;
      if (op.operands.size() == 2 && type(0) != type(1)) return false;
      return op.type == (is_comparison(op.kind) ? Type::I1 : type(0));
  }
}

class StatementChecker {
 public:
  StatementChecker(const Kernel& kernel, const Statement& statement)
      : kernel_(kernel), statement_(statement) {}

  void check() {
    const isl::set& domain = statement_.domain;
    require(!domain.is_null(), "it has no domain");
    const char* tuple = isl_set_get_tuple_name(domain.get());
    require(tuple != nullptr && tuple == statement_.name, "its domain has another name");
    require(isl_set_is_bounded(domain.get()) == isl_bool_true, "its domain is unbounded");
    for (int at = 0; at < isl_set_dim(domain.get(), isl_dim_param); ++at) {
      const std::string parameter = isl_set_get_dim_name(domain.get(), isl_dim_param, at);
      require(std::ranges::count(kernel_.parameters, parameter) > 0,
              fmt::format("{} is not a parameter of the kernel", parameter));
    }
    for (const Op& op : statement_.ops) {
      where_ = fmt::format(", operation {} ({})", defined_, name(op.kind));
      check_op(op);
      ++defined_;
    }
    where_ = ", its write";
    check_write();
  }

 private:
  void require(bool holds, std::string_view problem) const {
    if (holds) return;
    throw UserError("kernel {}, statement {}{}: {}", kernel_.name, statement_.name, where_,
                    problem);
  }

  Type type_of(int op) const {
    require(op >= 0 && op < defined_, fmt::format("operation {} does not come before it", op));
    return statement_.ops[op].type;
  }

  void check_function(const isl::pw_aff& function) const {
    const isl::set defined = function.domain();
    require(isl_space_has_equal_tuples(defined.space().get(), statement_.domain.space().get()) ==
                    isl_bool_true &&
                statement_.domain.is_subset(defined),
            "an affine function is not defined on the whole domain");
  }

  const Buffer& check_access(const Access& access) const {
    require(access.buffer >= 0 && access.buffer < std::ssize(kernel_.buffers), "no such buffer");
    const Buffer& buffer = kernel_.buffers[access.buffer];
    require(access.subscripts.size() == buffer.shape.size(),
            fmt::format("{} has {} dimensions, not {}", buffer.name, buffer.shape.size(),
                        access.subscripts.size()));
    for (const Subscript& subscript : access.subscripts) {
      if (subscript.affine) {
        check_function(*subscript.affine);
      } else {
        require(!is_float(type_of(subscript.op)), "a subscript is a float");
      }
    }
    return buffer;
  }

  void check_op(const Op& op) const {
    require(std::ssize(op.operands) == operand_count(op.kind),
            fmt::format("it takes {} operands", operand_count(op.kind)));
    std::string types;
    for (int operand : op.operands) types += fmt::format(" {}", name(type_of(operand)));
    if (op.kind == OpKind::Read) {
      require(check_access(op.access).type == op.type, "its type is not its buffer's");
    } else if (op.kind == OpKind::Index) {
      require(op.index && !is_float(op.type), "it needs a function and an integer type");
      check_function(*op.index);
    } else if (op.kind != OpKind::Constant) {
      require(types_agree(statement_, op),
              fmt::format("it cannot make {} from{}", name(op.type), types));
    }
  }

  void check_write() const {
    const Buffer& buffer = check_access(statement_.target);
    require(buffer.role != Buffer::Role::Constant, fmt::format("{} is constant", buffer.name));
    require(type_of(statement_.value) == buffer.type,
            fmt::format("{} holds {}, not {}", buffer.name, name(buffer.type),
                        name(type_of(statement_.value))));
    if (statement_.condition) {
      require(type_of(*statement_.condition) == Type::I1, "the condition is not an i1");
      return;
    }
    const isl::set outside = statement_.domain.subtract(
        access_relation(kernel_, statement_, statement_.target).domain());
    if (outside.is_empty()) return;
    require(false,
            fmt::format("{} writes outside {}", poly::text(outside.sample_point()), buffer.name));
  }

  const Kernel& kernel_;
  const Statement& statement_;
  std::string where_;
  int defined_ = 0;
};

void check_buffers(const Kernel& kernel) {
  const auto group = [](const Buffer& buffer) {
    return std::min(buffer.role, Buffer::Role::Temporary);
  };
  if (!std::ranges::is_sorted(kernel.buffers, {}, group)) {
    throw UserError("kernel {}: arguments must come first, and then results", kernel.name);
  }
  for (const Buffer& buffer : kernel.buffers) {
    if (buffer.role != Buffer::Role::Constant) continue;
    const std::int64_t bytes = element_count(static_shape(buffer)) * byte_size(buffer.type);
    if (std::ssize(buffer.contents) != bytes) {
      throw UserError("kernel {}: constant {} has {} bytes, and needs {}", kernel.name, buffer.name,
                      buffer.contents.size(), bytes);
    }
  }
}

void check_names(const Kernel& kernel, const std::vector<std::string>& names) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!is_identifier(name)) {
      throw UserError("kernel {}: the name '{}' must be letters, digits and _, with no digit first",
                      kernel.name, name);
    }
    if (!seen.insert(name).second) throw UserError("kernel {} names {} twice", kernel.name, name);
  }
}

}  // namespace

bool is_identifier(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
  };
  return !name.empty() && std::ranges::all_of(name, allowed) && std::isdigit(name[0]) == 0;
}

void validate(const Kernel& kernel) {
  std::vector<std::string> buffers;
  std::vector<std::string> statements;
  for (const Buffer& buffer : kernel.buffers) buffers.push_back(buffer.name);
  for (const Statement& statement : kernel.statements) statements.push_back(statement.name);
  for (const auto& names : {kernel.parameters, buffers, statements}) check_names(kernel, names);
  check_buffers(kernel);
  for (const Statement& statement : kernel.statements) StatementChecker(kernel, statement).check();
  if (kernel.order.is_null() || !kernel.order.domain().is_equal(instances(kernel))) {
    throw UserError("kernel {}: the order's domain is not the statements' instances", kernel.name);
  }
}

}  // namespace synapse::ir
