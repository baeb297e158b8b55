#include "compiler/frontend/tensor/lower.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "compiler/ir/builder.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::tensor {
namespace {

using ir::OpKind;
using Kind = TensorNode::Kind;
using Role = ir::Buffer::Role;
using Indices = std::vector<isl::pw_aff>;

/// The tensors that have a buffer of their own, and which of those are computed so far.
class Lowering {
 public:
  TensorKernel run(const std::string& name, const std::vector<Tensor>& inputs,
                   std::vector<Tensor> outputs);
  /// Computes the tensor first, if it is not yet.
  int buffer_of(const Tensor& tensor);

 private:
  std::string unused(const std::string& stem);
  void add_buffer(const Tensor& tensor, const std::string& name, Role role);
  isl::set domain_of(const std::string& name, const Shape& shape,
                     std::vector<std::string> indices) const;
  void compute(const Tensor& tensor);
  void join(const Tensor& tensor);
  void append(ir::Statement statement);
  void find_overruns(const Tensor& tensor, std::set<Tensor>& seen, TensorKernel& lowered);

  ir::Kernel kernel_;
  std::map<Tensor, int> buffers_;
  std::set<Tensor> computed_;
  std::set<std::string> names_;
};

/// Inlines tensors into one statement.
class Inliner {
 public:
  Inliner(Lowering& lowering, const isl::set& domain)
      : statement{.name = poly::tuple_name(domain), .domain = domain}, lowering_(lowering) {}

  Indices indices(int count) const {
    Indices all;
    for (int dim = 0; dim < count; ++dim) all.push_back(poly::index(statement.domain, dim));
    return all;
  }

  Indices apply(const std::vector<Subscript>& subscripts, const Indices& indices) const {
    Indices result;
    for (const Subscript& subscript : subscripts) {
      isl::pw_aff sum = on_domain(subscript.offset.value_or(poly::constant(0)));
      for (const auto& [dim, factor] : subscript.terms) sum = sum.add(indices[dim].scale(factor));
      result.push_back(sum);
    }
    return result;
  }

  static ir::Access access(int buffer, const Indices& indices) {
    ir::Access access{buffer};
    for (const isl::pw_aff& index : indices) access.subscripts.push_back({index});
    return access;
  }

  int add(ir::Op op) {
    statement.ops.push_back(std::move(op));
    return static_cast<int>(statement.ops.size()) - 1;
  }

  int value(const Tensor& tensor, const Indices& indices) {
    std::pair key(tensor.get(), std::string());
    for (const isl::pw_aff& index : indices) key.second += poly::text(index);
    if (!values_.contains(key)) {
      const int op = evaluate(tensor, indices);
      values_[key] = op;
    }
    return values_[key];
  }

  ir::Statement statement;

 private:
  isl::pw_aff on_domain(const Size& size) const {
    return size.insert_domain(statement.domain.space());
  }

  int index_value(const isl::pw_aff& function) {
    return add({.kind = OpKind::Index, .index = function});
  }

  int evaluate(const Tensor& tensor, const Indices& indices) {
    if (tensor->is_stored()) {
      return add({.kind = OpKind::Read,
                  .type = tensor->type,
                  .access = access(lowering_.buffer_of(tensor), indices)});
    }
    if (tensor->kind == Kind::Scalar)
      return tensor->extent ? index_value(on_domain(*tensor->extent)) : add(tensor->op);
    if (tensor->kind == Kind::View)
      return value(tensor->inputs[0], apply(tensor->subscripts, indices));
    if (tensor->kind == Kind::Pad) return padded(*tensor, apply(tensor->subscripts, indices));
    if (tensor->kind == Kind::Position) return index_value(indices[0]);
    if (tensor->kind == Kind::Gather) return gathered(*tensor, indices);
    ir::Op op{tensor->op.kind, tensor->type};
    for (const Tensor& operand : tensor->inputs) op.operands.push_back(value(operand, indices));
    return add(op);
  }

  /// A subscript that is only a position stays affine.
  int gathered(const TensorNode& gather, const Indices& indices) {
    ir::Access access{lowering_.buffer_of(gather.inputs[0])};
    for (Tensor subscript : std::span(gather.inputs).subspan(1)) {
      Indices inner = indices;
      for (; subscript->kind == Kind::View; subscript = subscript->inputs[0])
        inner = apply(subscript->subscripts, inner);
      access.subscripts.push_back(subscript->kind == Kind::Position
                                      ? ir::Subscript{inner[0]}
                                      : ir::Subscript{.op = value(subscript, inner)});
    }
    return add({.kind = OpKind::Read, .type = gather.type, .access = access});
  }

  /// A read outside its buffer gives 0, so only other padding needs a select.
  int padded(const TensorNode& pad, const Indices& inner) {
    const Tensor& source = pad.inputs[0];
    const TensorNode& fill = *pad.inputs[1];
    int result = value(source, inner);
    const bool is_zero = fill.kind == Kind::Scalar && !fill.extent && fill.op.integer == 0 &&
                         fill.op.real == 0 && !std::signbit(fill.op.real);
    if (is_zero && is_buffer(source)) return result;
    for (int dim = 0; dim < source->rank(); ++dim) {
      if (same_size(source->shape[dim], pad.shape[dim])) continue;
      const int inside =
          add({OpKind::Ult,
               ir::Type::I1,
               {index_value(inner[dim]), index_value(on_domain(source->shape[dim]))}});
      result = add({OpKind::Select, pad.type, {inside, result, value(pad.inputs[1], {})}});
    }
    return result;
  }

  Lowering& lowering_;
  std::map<std::pair<const TensorNode*, std::string>, int> values_;
};

std::vector<std::string> numbered(const std::vector<std::string>& letters, int count) {
  if (count <= std::ssize(letters)) return {letters.begin(), letters.begin() + count};
  std::vector<std::string> names;
  for (int at = 0; at < count; ++at) names.push_back(letters[0] + std::to_string(at));
  return names;
}

std::string Lowering::unused(const std::string& stem) {
  std::string name = stem;
  for (int number = 2; !names_.insert(name).second; ++number)
    name = fmt::format("{}_{}", stem, number);
  return name;
}

void Lowering::add_buffer(const Tensor& tensor, const std::string& name, Role role) {
  ir::Buffer buffer{name, tensor->type, {}, role, tensor->contents};
  for (const Size& size : tensor->shape) buffer.shape.push_back(size.as_aff());
  buffers_[tensor] = static_cast<int>(kernel_.buffers.size());
  kernel_.buffers.push_back(std::move(buffer));
}

isl::set Lowering::domain_of(const std::string& name, const Shape& shape,
                             std::vector<std::string> indices) const {
  isl::space space = isl::space::unit(poly::context());
  for (const std::string& parameter : kernel_.parameters)
    space = space.add_param(poly::identifier(parameter));
  space = space.add_named_tuple(poly::identifier(name), shape.size());
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    space = isl::manage(
        isl_space_set_dim_name(space.release(), isl_dim_set, dim, indices[dim].c_str()));
  }
  isl::set domain = space.universe_set();
  for (int dim = 0; dim < std::ssize(shape); ++dim) {
    const isl::pw_aff index = poly::index(domain, dim);
    domain = domain.intersect(index.ge_set(space.zero_aff_on_domain()))
                 .intersect(index.lt_set(shape[dim].insert_domain(space)));
  }
  return domain;
}

void Lowering::append(ir::Statement statement) {
  kernel_.order = ir::in_sequence(kernel_.order, ir::loop_nest(statement.domain));
  kernel_.statements.push_back(std::move(statement));
}

void Lowering::join(const Tensor& tensor) {
  Size offset = poly::constant(0);
  for (const Tensor& part : tensor->inputs) {
    Inliner body(*this,
                 domain_of(unused(tensor->name), part->shape, numbered({"i", "j"}, part->rank())));
    Indices indices = body.indices(part->rank());
    body.statement.value = body.value(part, indices);
    indices[tensor->axis] = body.apply({{{{tensor->axis, 1}}, offset}}, indices)[0];
    body.statement.target = Inliner::access(buffers_.at(tensor), indices);
    append(body.statement);
    offset = offset.add(part->shape[tensor->axis]);
  }
}

void Lowering::compute(const Tensor& tensor) {
  if (tensor->kind == Kind::Join) return join(tensor);
  const int buffer = buffers_.at(tensor);
  const Tensor& source = tensor->inputs[0];
  const bool reduces = tensor->kind == Kind::Reduce;
  const int free = reduces ? tensor->rank() : source->rank();
  std::vector<std::string> indices = tensor->index_names;
  if (indices.empty()) {
    indices = numbered({"i", "j"}, free);
    std::ranges::copy(numbered({"k"}, source->rank() - free), std::back_inserter(indices));
  }
  const std::string name = unused(tensor->name);
  Inliner body(*this, domain_of(name, source->shape, indices));
  ir::Statement& statement = body.statement;
  statement.value = body.value(source, body.indices(source->rank()));
  statement.target = Inliner::access(
      buffer, reduces ? body.indices(free) : body.apply(tensor->subscripts, body.indices(free)));
  if (reduces) {
    const int total =
        body.add({.kind = OpKind::Read, .type = tensor->type, .access = statement.target});
    statement.value = body.add({tensor->op.kind, tensor->type, {total, statement.value}});
    Inliner start(*this, domain_of(unused(name + "_init"), tensor->shape, indices));
    start.statement.value = start.value(tensor->inputs[1], start.indices(free));
    start.statement.target = Inliner::access(buffer, start.indices(free));
    append(start.statement);
  }
  append(statement);
}

int Lowering::buffer_of(const Tensor& tensor) {
  const bool is_constant = tensor->kind == Kind::Constant;
  if (!buffers_.contains(tensor)) {
    if (tensor->kind == Kind::Input) {
      throw UserError("the outputs depend on {}, which is not among the kernel's inputs",
                      tensor->name);
    }
    add_buffer(tensor, unused(tensor->name + (is_constant ? "" : "_out")),
               is_constant ? Role::Constant : Role::Temporary);
  }
  if (!tensor->inputs.empty() && computed_.insert(tensor).second) compute(tensor);
  return buffers_.at(tensor);
}

void Lowering::find_overruns(const Tensor& tensor, std::set<Tensor>& seen, TensorKernel& lowered) {
  if (!seen.insert(tensor).second) return;
  for (const Tensor& input : tensor->inputs) find_overruns(input, seen, lowered);
  if (tensor->kind != Kind::View ||
      std::ranges::none_of(tensor->subscripts,
                           [](const Subscript& s) { return s.offset.has_value(); }))
    return;
  const Inliner view(*this, domain_of("view", tensor->shape, numbered({"i"}, tensor->rank())));
  const Indices inner = view.apply(tensor->subscripts, view.indices(tensor->rank()));
  const isl::set& domain = view.statement.domain;
  for (int dim = 0; dim < std::ssize(inner); ++dim) {
    const isl::set outside =
        inner[dim]
            .lt_set(domain.space().zero_aff_on_domain())
            .unite(inner[dim].ge_set(tensor->inputs[0]->shape[dim].insert_domain(domain.space())));
    const isl::set sizes = domain.intersect(outside).params();
    if (!sizes.is_empty()) lowered.too_small.emplace_back(sizes, tensor->inputs[0]);
  }
}

TensorKernel Lowering::run(const std::string& name, const std::vector<Tensor>& inputs,
                           std::vector<Tensor> outputs) {
  kernel_.name = name;
  kernel_.order = isl::schedule::from_domain(isl::union_set::empty(poly::context()));
  if (outputs.empty()) throw UserError("a kernel needs at least one output");
  for (const Tensor& input : inputs) {
    if (input->kind != Kind::Input)
      throw UserError("{} is computed, and cannot be an input", describe(input));
    if (!names_.insert(input->name).second) throw UserError("two inputs are named {}", input->name);
    add_buffer(input, input->name, Role::Argument);
    for (const Size& size : input->shape) {
      if (!poly::constant_value(size) &&
          std::ranges::count(kernel_.parameters, to_string(size)) == 0) {
        kernel_.parameters.push_back(to_string(size));
      }
    }
  }
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    Tensor& output = outputs[at];
    if (output->kind < Kind::Reduce || buffers_.contains(output)) output = store(output, "output");
    add_buffer(output, unused(fmt::format("result{}", at)), Role::Result);
  }
  for (const Tensor& output : outputs) buffer_of(output);
  ir::validate(kernel_);
  TensorKernel lowered{kernel_};
  std::set<Tensor> seen;
  for (const Tensor& output : outputs) find_overruns(output, seen, lowered);
  for (const auto& [tensor, buffer] : buffers_)
    lowered.buffers[tensor] = kernel_.buffers[buffer].name;
  return lowered;
}

}  // namespace

TensorKernel lower(const std::string& name, const std::vector<Tensor>& inputs,
                   const std::vector<Tensor>& outputs) {
  return Lowering().run(name, inputs, outputs);
}

}  // namespace synapse::tensor
