#include "compiler/ir/serialize.h"

#include <bit>
#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

using nlohmann::json;

constexpr int kVersion = 1;
constexpr std::string_view kRoles[] = {"argument", "result", "temporary", "constant"};

std::string_view name(Buffer::Role role) { return kRoles[static_cast<int>(role)]; }

template <typename Enum>
Enum read_enum(const json& value, int count) {
  for (int at = 0; at < count; ++at) {
    if (name(static_cast<Enum>(at)) == value.get<std::string>()) return static_cast<Enum>(at);
  }
  throw UserError("the stored kernel is damaged: {} is unknown", value.dump());
}

template <typename Object>
Object read_isl(const json& value) {
  return Object(poly::context(), value.get<std::string>());
}

json write(const Access& access) {
  json subscripts = json::array();
  for (const Subscript& subscript : access.subscripts) {
    subscripts.push_back(subscript.affine ? json(poly::text(*subscript.affine))
                                          : json(subscript.op));
  }
  return {{"buffer", access.buffer}, {"subscripts", subscripts}};
}

Access read_access(const json& value) {
  Access access{.buffer = value.at("buffer")};
  for (const json& subscript : value.at("subscripts")) {
    access.subscripts.push_back(subscript.is_string()
                                    ? Subscript{.affine = read_isl<isl::pw_aff>(subscript)}
                                    : Subscript{.op = subscript});
  }
  return access;
}

json write(const Op& op) {
  json value{{"kind", ir::name(op.kind)}, {"type", ir::name(op.type)}, {"operands", op.operands}};
  if (op.kind == OpKind::Constant) {
    value["bits"] = is_float(op.type) ? std::bit_cast<std::int64_t>(op.real) : op.integer;
  }
  if (op.kind == OpKind::Index) value["index"] = poly::text(*op.index);
  if (op.kind == OpKind::Read) value["access"] = write(op.access);
  if (op.is_strict) value["strict"] = true;
  return value;
}

Op read_op(const json& value) {
  Op op{.kind = read_enum<OpKind>(value.at("kind"), kOpKindCount),
        .type = read_enum<Type>(value.at("type"), kTypeCount),
        .operands = value.at("operands").get<std::vector<int>>(),
        .is_strict = value.value("strict", false)};
  if (op.kind == OpKind::Constant) op.integer = value.at("bits");
  if (is_float(op.type)) op.real = std::bit_cast<double>(std::exchange(op.integer, 0));
  if (op.kind == OpKind::Index) op.index = read_isl<isl::pw_aff>(value.at("index"));
  if (op.kind == OpKind::Read) op.access = read_access(value.at("access"));
  return op;
}

json write(const Statement& statement) {
  json value{{"name", statement.name},
             {"domain", poly::text(statement.domain)},
             {"ops", json::array()},
             {"target", write(statement.target)},
             {"value", statement.value}};
  for (const Op& op : statement.ops) value["ops"].push_back(write(op));
  if (statement.condition) value["condition"] = *statement.condition;
  if (!statement.source.empty()) value["source"] = statement.source;
  if (statement.ends_loop) value["ends_loop"] = true;
  return value;
}

Statement read_statement(const json& value) {
  Statement statement{.name = value.at("name"),
                      .domain = read_isl<isl::set>(value.at("domain")),
                      .target = read_access(value.at("target")),
                      .value = value.at("value"),
                      .source = value.value("source", ""),
                      .ends_loop = value.value("ends_loop", false)};
  for (const json& op : value.at("ops")) statement.ops.push_back(read_op(op));
  if (value.contains("condition")) statement.condition = value["condition"].get<int>();
  return statement;
}

json write(const Buffer& buffer) {
  const std::string bytes(reinterpret_cast<const char*>(buffer.contents.data()),
                          buffer.contents.size());
  json value{{"name", buffer.name},
             {"type", ir::name(buffer.type)},
             {"role", name(buffer.role)},
             {"shape", json::array()},
             {"contents", boost::algorithm::hex(bytes)}};
  for (const isl::aff& size : buffer.shape) value["shape"].push_back(poly::text(size));
  return value;
}

Buffer read_buffer(const json& value) {
  Buffer buffer{.name = value.at("name"), .type = read_enum<Type>(value.at("type"), kTypeCount)};
  const auto* role = std::ranges::find(kRoles, value.at("role").get<std::string>());
  if (role == std::end(kRoles)) throw UserError("the stored kernel has a buffer of unknown role");
  buffer.role = static_cast<Buffer::Role>(role - kRoles);
  for (const json& size : value.at("shape")) buffer.shape.push_back(read_isl<isl::aff>(size));
  for (char byte : boost::algorithm::unhex(value.at("contents").get<std::string>())) {
    buffer.contents.push_back(static_cast<std::byte>(byte));
  }
  return buffer;
}

Kernel read_kernel(const json& value) {
  if (value.at("version") != kVersion) {
    throw UserError("the stored kernel has version {}, and this Synapse reads version {}",
                    value["version"].dump(), kVersion);
  }
  Kernel kernel{.name = value.at("name"),
                .parameters = value.at("parameters").get<std::vector<std::string>>(),
                .order = read_isl<isl::schedule>(value.at("order"))};
  for (const json& buffer : value.at("buffers")) kernel.buffers.push_back(read_buffer(buffer));
  for (const json& statement : value.at("statements")) {
    kernel.statements.push_back(read_statement(statement));
  }
  validate(kernel);
  return kernel;
}

}  // namespace

json kernel_to_json(const Kernel& kernel) {
  json value{{"version", kVersion},
             {"name", kernel.name},
             {"parameters", kernel.parameters},
             {"buffers", json::array()},
             {"statements", json::array()},
             {"order", poly::text(kernel.order)}};
  for (const Buffer& buffer : kernel.buffers) value["buffers"].push_back(write(buffer));
  for (const Statement& statement : kernel.statements) {
    value["statements"].push_back(write(statement));
  }
  return value;
}

Kernel kernel_from_json(const json& value) {
  try {
    return read_kernel(value);
  } catch (const UserError&) {
    throw;
  } catch (const std::exception& error) {
    throw UserError("the stored kernel is damaged: {}", error.what());
  }
}

}  // namespace synapse::ir
