#include "compiler/ir/builder.h"

#include <fmt/format.h>
#include <isl/schedule.h>

#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

template <typename Object>
Object parse_isl(const Kernel& kernel, const std::string& body) {
  const std::string text =
      fmt::format("[{}] -> {{ {} }}", fmt::join(kernel.parameters, ", "), body);
  try {
    return Object(poly::context(), text);
  } catch (const isl::exception&) {
    throw UserError("kernel {}: '{}' is not affine, or not in ISL's notation", kernel.name, text);
  }
}

}  // namespace

Value operator+(Value a, Value b) { return a.statement->apply(OpKind::Add, {a, b}); }
Value operator-(Value a, Value b) { return a.statement->apply(OpKind::Sub, {a, b}); }
Value operator*(Value a, Value b) { return a.statement->apply(OpKind::Mul, {a, b}); }
Value operator/(Value a, Value b) { return a.statement->apply(OpKind::Div, {a, b}); }
Value operator<(Value a, Value b) { return a.statement->apply(OpKind::Lt, {a, b}); }

StatementBuilder::StatementBuilder(const Kernel& kernel, const std::string& domain)
    : kernel_(kernel), tuple_(domain.substr(0, domain.find(']') + 1)) {
  statement_.domain = parse_isl<isl::set>(kernel, domain);
  const char* name = isl_set_get_tuple_name(statement_.domain.get());
  if (name == nullptr) throw UserError("the domain '{}' needs a name, as in S[i]", domain);
  statement_.name = name;
  statement_.value = -1;
}

isl::pw_aff StatementBuilder::parse(const std::string& expression) const {
  return parse_isl<isl::pw_aff>(kernel_, fmt::format("{} -> [({})]", tuple_, expression));
}

Access StatementBuilder::access(const std::string& buffer, const Subscripts& subscripts) const {
  Access access{.buffer = buffer_index(kernel_, buffer)};
  for (const auto& subscript : subscripts) {
    const auto* text = std::get_if<std::string>(&subscript);
    access.subscripts.push_back(text != nullptr ? Subscript{.affine = parse(*text)}
                                                : Subscript{.op = std::get<Value>(subscript).op});
  }
  return access;
}

Value StatementBuilder::add(Op op) {
  statement_.ops.push_back(std::move(op));
  return {this, static_cast<int>(statement_.ops.size()) - 1};
}

Value StatementBuilder::constant(Type type, double value) {
  if (is_float(type)) return add({.kind = OpKind::Constant, .type = type, .real = value});
  return add({.kind = OpKind::Constant, .type = type, .integer = static_cast<std::int64_t>(value)});
}

Value StatementBuilder::index(const Affine& expression, Type type) {
  return add({.kind = OpKind::Index, .type = type, .index = parse(expression.text)});
}

Value StatementBuilder::read(const std::string& buffer, const Subscripts& subscripts) {
  const Access source = access(buffer, subscripts);
  return add({.kind = OpKind::Read, .type = kernel_.buffers[source.buffer].type, .access = source});
}

Value StatementBuilder::apply(OpKind kind, const std::vector<Value>& operands) {
  Op op{.kind = kind};
  for (Value operand : operands) {
    op.operands.push_back(operand.op);
    op.type = is_comparison(kind) ? Type::I1 : statement_.ops.at(operand.op).type;
  }
  return add(std::move(op));
}

Value StatementBuilder::cast(Value value, Type type, OpKind kind) {
  return add({.kind = kind, .type = type, .operands = {value.op}});
}

void StatementBuilder::write(const std::string& buffer, const Subscripts& subscripts, Value value,
                             std::optional<Value> condition) {
  statement_.target = access(buffer, subscripts);
  statement_.value = value.op;
  if (condition) statement_.condition = condition->op;
}

KernelBuilder::KernelBuilder(std::string name, std::vector<std::string> parameters)
    : kernel_{.name = std::move(name),
              .parameters = std::move(parameters),
              .order = isl::schedule::from_domain(isl::union_set::empty(poly::context()))} {}

KernelBuilder& KernelBuilder::argument(const std::string& name, Type type,
                                       const std::vector<Affine>& shape) {
  return buffer(name, type, shape, Buffer::Role::Argument);
}

KernelBuilder& KernelBuilder::result(const std::string& name, Type type,
                                     const std::vector<Affine>& shape) {
  return buffer(name, type, shape, Buffer::Role::Result);
}

KernelBuilder& KernelBuilder::temporary(const std::string& name, Type type,
                                        const std::vector<Affine>& shape) {
  return buffer(name, type, shape, Buffer::Role::Temporary);
}

KernelBuilder& KernelBuilder::buffer(const std::string& name, Type type,
                                     const std::vector<Affine>& shape, Buffer::Role role,
                                     std::vector<std::byte> contents) {
  Buffer buffer{.name = name, .type = type, .role = role, .contents = std::move(contents)};
  for (const Affine& size : shape) {
    buffer.shape.push_back(parse_isl<isl::aff>(kernel_, fmt::format("[({})]", size.text)));
  }
  kernel_.buffers.push_back(std::move(buffer));
  return *this;
}

StatementBuilder& KernelBuilder::statement(const std::string& domain) {
  return statements_.emplace_back(kernel_, domain);
}

Kernel KernelBuilder::build(const std::string& order) const {
  Kernel kernel = kernel_;
  for (const StatementBuilder& built : statements_) kernel.statements.push_back(built.statement());
  if (order.empty()) {
    for (const Statement& statement : kernel.statements) {
      kernel.order = in_sequence(kernel.order, loop_nest(statement.domain));
    }
  } else {
    const auto times = parse_isl<isl::union_map>(kernel, order);
    if (!instances(kernel).is_subset(times.domain())) {
      throw UserError("kernel {}: the order '{}' leaves out some instances", kernel.name, order);
    }
    kernel.order = isl::manage(isl_schedule_insert_partial_schedule(
        isl::schedule::from_domain(instances(kernel)).release(),
        times.as_multi_union_pw_aff().release()));
  }
  validate(kernel);
  return kernel;
}

isl::schedule loop_nest(const isl::set& domain) {
  isl::schedule nest = isl::schedule::from_domain(domain);
  if (domain.tuple_dim() == 0 || domain.is_empty()) return nest;
  const isl::multi_pw_aff indices =
      domain.space().identity_multi_aff_on_domain().reset_range_tuple_id();
  return nest.root().child(0).insert_partial_schedule(indices).schedule();
}

isl::schedule in_sequence(const isl::schedule& first, const isl::schedule& second) {
  if (first.domain().is_empty()) return second;
  if (second.domain().is_empty()) return first;
  return isl::manage(isl_schedule_sequence(first.copy(), second.copy()));
}

}  // namespace synapse::ir
