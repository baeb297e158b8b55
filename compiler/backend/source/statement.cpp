#include "compiler/backend/source/statement.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <limits>

#include "compiler/backend/source/operation.h"
#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"

namespace synapse::render {

std::string Printer::buffer_name(int buffer) const {
  return kernel.buffers[buffer].name + kBufferSuffix;
}

std::string Printer::buffer_type(int buffer) const {
  return type_name(kernel.buffers[buffer].type, dialect);
}

std::string Printer::extent(int buffer, int dim) const {
  const isl::pw_aff size = kernel.buffers[buffer].shape[dim];
  return grouped(expr(size, size.domain()));
}

std::string Printer::element_count(int buffer) const {
  if (const std::optional<std::int64_t> bytes = storage[buffer].bytes) {
    return fmt::to_string(
        std::max<std::int64_t>(*bytes / byte_size(kernel.buffers[buffer].type), 1));
  }
  std::vector<std::string> factors;
  for (int dim : storage[buffer].dims)
    factors.push_back(fmt::format("max({}, 1)", extent(buffer, dim)));
  return fmt::to_string(fmt::join(factors, " * "));
}

void Printer::fail_unless(const std::string& condition) {
  open("if (!{})", condition);
  line("#pragma omp atomic write");
  line("failed = 1;");
  out.close();
}

std::string grouped(const std::string& expression) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return std::ranges::all_of(expression, plain) ? expression : fmt::format("({})", expression);
}

void open_shared_loop(Printer& printer, const std::vector<Axis>& axes, const std::string& counter,
                      const std::string& first, const std::string& stride) {
  const auto points_from = [&](std::size_t at) {
    std::vector<std::string> extents;
    for (; at < axes.size(); ++at) extents.push_back(grouped(axes[at].extent));
    return extents.empty()
               ? "1"
               : fmt::format("{}{}", extents.size() > 1 ? "(i64)" : "", fmt::join(extents, " * "));
  };
  printer.open("for (i64 {0} = {1}; {0} < {2}; {0} += {3})", counter, first, points_from(0),
               stride);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    printer.line("const i64 {} = {}{}{};", axes[at].name, counter,
                 at + 1 < axes.size() ? " / " + grouped(points_from(at + 1)) : "",
                 at > 0 ? " % " + grouped(axes[at].extent) : "");
  }
}

StatementPrinter::StatementPrinter(Printer& printer, const ir::Statement& statement)
    : printer_(printer), statement_(statement) {
  std::vector<std::string> ids;
  for (const std::string& name : ir::index_names(statement)) {
    const bool usable = ir::is_identifier(name) && std::islower(name[0]) != 0;
    indices_.push_back(fmt::format("{}_{}", usable ? name : "i", indices_.size()));
    ids.push_back("$" + indices_.back());
  }
  ids_ = poly::as_parameters(statement.domain.space(), ids);
  known_ = statement.domain.bind(ids_);
}

void StatementPrinter::bind(int dim, const std::string& value) {
  printer_.line("const i64 {} = {};", indices_[dim], value);
}

std::string StatementPrinter::affine(const isl::pw_aff& function) const {
  return printer_.expr(function.bind_domain(ids_), known_);
}

std::string StatementPrinter::element(const ir::Access& access) const {
  std::string offset;
  for (int dim : printer_.storage[access.buffer].dims) {
    const ir::Subscript& subscript = access.subscripts[dim];
    const std::string own =
        subscript.affine ? affine(*subscript.affine) : "(i64)" + value_name(subscript.op);
    offset = offset.empty() ? own
                            : fmt::format("{} * {} + {}", grouped(offset),
                                          printer_.extent(access.buffer, dim), grouped(own));
  }
  return fmt::format("{}[{}]", printer_.buffer_name(access.buffer), offset.empty() ? "0" : offset);
}

std::vector<std::string> StatementPrinter::bounds_checks(const ir::Access& access) const {
  std::vector<std::string> checks;
  const isl::set inside = ir::access_relation(printer_.kernel, statement_, access).domain();
  if (!statement_.domain.is_subset(inside)) {
    checks.push_back(grouped(printer_.expr(inside.gist(statement_.domain).bind(ids_), known_)));
  }
  for (int dim = 0; dim < std::ssize(access.subscripts); ++dim) {
    if (access.subscripts[dim].affine) continue;
    checks.push_back(fmt::format("{0} >= 0 && {0} < {1}", value_name(access.subscripts[dim].op),
                                 printer_.extent(access.buffer, dim)));
  }
  return checks;
}

std::string StatementPrinter::read(const ir::Access& access) const {
  const std::vector<std::string> checks = bounds_checks(access);
  if (checks.empty()) return element(access);
  // A local buffer is declared only where something touches it.
  if (ir::access_relation(printer_.kernel, statement_, access).is_empty()) return "0";
  return fmt::format("{} ? {} : 0", fmt::join(checks, " && "), element(access));
}

void StatementPrinter::operations(const std::map<int, std::string>& given) {
  for (int at = 0; at < std::ssize(statement_.ops); ++at) {
    const ir::Op& op = statement_.ops[at];
    const std::string type = type_name(op.type, printer_.dialect);
    std::string value;
    if (given.contains(at)) {
      value = given.at(at);
      if (value.empty()) continue;
    } else if (op.kind == ir::OpKind::Constant) {
      value = literal(op.type, op.integer, op.real);
    } else if (op.kind == ir::OpKind::Index) {
      value = fmt::format("({}){}{}", type, grouped(affine(*op.index)),
                          op.type == ir::Type::I1 ? " & 1" : "");
    } else {
      value = op.kind == ir::OpKind::Read ? read(op.access)
                                          : expression(statement_, op, printer_.dialect);
    }
    const bool ends_fma = op.is_strict && op.kind == ir::OpKind::Add;
    if ((ends_fma || printer_.shows_nan_bits) && makes_nan(statement_, op)) {
      printer_.line("const {} {}_any = {};", type, value_name(at), value);
      value = fmt::format("{0}_any == {0}_any ? {0}_any : {1}", value_name(at),
                          literal(op.type, 0, std::numeric_limits<double>::quiet_NaN()));
    }
    printer_.line("const {} {} = {};", type, value_name(at), value);
  }
}

void StatementPrinter::write() {
  std::vector<std::string> checks = bounds_checks(statement_.target);
  if (statement_.condition) checks.insert(checks.begin(), value_name(*statement_.condition));
  printer_.line("{}{} = {};",
                checks.empty() ? "" : fmt::format("if ({}) ", fmt::join(checks, " && ")),
                element(statement_.target), value_name(statement_.value));
}

void StatementPrinter::leave_unless_true() {
  printer_.line("if (!{}) break;", element(statement_.target));
}

}  // namespace synapse::render
