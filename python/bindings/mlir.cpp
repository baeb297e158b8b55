#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <algorithm>

#include "compiler/frontend/mlir/kernel/recorded.h"
#include "compiler/frontend/mlir/patterns.h"
#include "compiler/tilearray/builder.h"
#include "driver/compilation.h"
#include "driver/source.h"
#include "python/bindings/module.h"
#include "support/error.h"

namespace py = pybind11;

namespace synapse::python {
namespace {

using frontend::EditableModule;
using frontend::OpId;
using frontend::StatedProgram;
using frontend::ValueId;
using tilearray::NodeId;
using tilearray::Operand;

/// x, y and `file:line`.
using Site = std::tuple<int, int, std::string>;
/// The tensor, the first offset, and a count and a stride for each run.
using Slice = std::tuple<int, std::int64_t, std::vector<std::pair<std::int64_t, std::int64_t>>>;

ir::Type type_named(const std::string& name) {
  return name == "f32" ? ir::Type::F32 : ir::Type::I32;
}

/// The builder, with slices in place of streams. Values are the numbers of their nodes.
class Recorder {
 public:
  Recorder(std::string name,
           const std::vector<std::tuple<std::string, std::string, ir::Shape>>& tensors)
      : builder_(std::move(name)) {
    for (const auto& [tensor, type, shape] : tensors)
      builder_.tensor(tensor, type_named(type), shape);
    stated_.program = builder_.program();
  }

  int constant(std::uint32_t bits, const std::string& type, const Site& where) {
    const Operand literal = tilearray::immediate(static_cast<std::int32_t>(bits));
    return index(builder_.constant(literal, type_named(type), site(where)).node);
  }

  int compute(const std::string& name, const std::vector<int>& inputs, const Site& where) {
    const auto found = std::ranges::find(arch::operations(), name, &arch::Operation::name);
    if (found == arch::operations().end()) throw UserError("the tiles have no operation {}", name);
    std::vector<Operand> operands;
    for (const int input : inputs) operands.push_back(value(input));
    return index(builder_.compute(found->opcode, operands, site(where)).node);
  }

  std::pair<int, int> mac(int input, const Slice& weight, std::optional<int> partial,
                          const Site& where) {
    const auto [sum, forwarded] =
        builder_.mac(value(input), tilearray::element(std::get<0>(weight), std::get<1>(weight)),
                     partial ? value(*partial) : Operand(), site(where));
    return {index(sum.node), index(forwarded.node)};
  }

  int load(const Slice& slice, const Site& where) {
    return walk(builder_.load({std::get<0>(slice)}, site(where)).node, slice);
  }

  void store(int input, const Slice& slice, const Site& where) {
    walk(builder_.store(value(input), {std::get<0>(slice)}, site(where)), slice);
  }

  int load_raw(int address, const std::string& type, const Site& where) {
    const NodeId id = builder_.load(stated_.raw_stream(), site(where), value(address)).node;
    builder_.node(id).type = type_named(type);
    return index(id);
  }

  void store_raw(int input, int address, const Site& where) {
    const NodeId id = builder_.store(value(input), stated_.raw_stream(), site(where),
                                     tilearray::Node::Update::Overwrite, value(address));
    builder_.node(id).type = builder_.node(NodeId{input}).type;
  }

  StatedProgram finish() {
    stated_.program.nodes = builder_.program().nodes;
    return stated_;
  }

 private:
  static Operand value(int node) { return tilearray::value_of(NodeId{node}); }

  static tilearray::Site site(const Site& where) {
    return {arch::Coord{std::get<0>(where), std::get<1>(where)}, std::get<2>(where)};
  }

  int walk(NodeId id, const Slice& slice) {
    frontend::Walk& added = stated_.walks[id] = {std::get<1>(slice)};
    for (const auto& [count, stride] : std::get<2>(slice)) added.runs.push_back({count, stride});
    return index(id);
  }

  tilearray::Builder builder_;
  StatedProgram stated_;
};

template <typename To, typename From>
std::vector<To> converted(const std::vector<From>& ids) {
  std::vector<To> all(ids.size());
  std::ranges::transform(ids, all.begin(), [](From id) { return static_cast<To>(id); });
  return all;
}

std::optional<int> number(std::optional<OpId> id) {
  return id ? std::optional(static_cast<int>(*id)) : std::nullopt;
}

py::tuple describe_operation(EditableModule& document, int op) {
  const frontend::OpInfo info = document.describe(OpId{op});
  py::list blocks;
  for (const frontend::BlockInfo& block : info.blocks) {
    blocks.append(
        py::make_tuple(converted<int>(block.arguments), converted<int>(block.operations)));
  }
  return py::make_tuple(info.name, info.location, number(info.parent),
                        converted<int>(info.operands), converted<int>(info.results), blocks,
                        info.outputs);
}

py::tuple describe_value(EditableModule& document, int value) {
  const frontend::ValueInfo info = document.describe(ValueId{value});
  py::object tensor = py::none();
  if (info.tensor) tensor = py::make_tuple(info.tensor->shape, ir::name(info.tensor->type));
  return py::make_tuple(info.type, tensor, number(info.producer), converted<int>(info.users));
}

using Rule = std::pair<std::vector<std::string>, std::function<frontend::Refused(int)>>;

std::pair<int, std::vector<std::string>> apply_patterns(EditableModule& document,
                                                        const std::vector<Rule>& rules) {
  std::vector<frontend::OpPattern> patterns;
  patterns.reserve(rules.size());
  for (const Rule& rule : rules) {
    patterns.push_back(
        {rule.first, [&rule](OpId op) { return rule.second(static_cast<int>(op)); }});
  }
  frontend::Rewrites rewrites = frontend::apply_patterns(document, patterns);
  return {rewrites.count, std::move(rewrites.remarks)};
}

void bind_document(py::module_& module) {
  using Ids = const std::vector<int>&;
  py::class_<EditableModule>(module, "EditableModule")
      .def(py::init<const StatedProgram&>())
      .def(py::init([](std::string text, std::string path) {
        return std::make_unique<EditableModule>(frontend::Source{std::move(text), std::move(path)});
      }))
      .def("text", py::overload_cast<bool>(&EditableModule::text))
      .def("map_kernels",
           [](EditableModule& self, const arch::Architecture& arch) { self.map_kernels(arch); })
      .def("root", [](EditableModule& self) { return static_cast<int>(self.root()); })
      .def("operation", describe_operation)
      .def("value", describe_value)
      .def("attributes", [](EditableModule& self, int op) { return self.attributes(OpId{op}); })
      .def("operation_text", [](EditableModule& self, int op) { return self.text(OpId{op}); })
      .def("insert",
           [](EditableModule& self, int before, const std::string& name, Ids operands,
              const std::vector<std::string>& types,
              const std::map<std::string, std::string>& attributes) {
             return static_cast<int>(
                 self.insert(OpId{before}, name, converted<ValueId>(operands), types, attributes));
           })
      .def("replace", [](EditableModule& self, int op,
                         Ids values) { self.replace(OpId{op}, converted<ValueId>(values)); })
      .def("check_site",
           [](EditableModule& self, int op, Ids arguments) {
             return self.check_site(OpId{op}, converted<ValueId>(arguments));
           })
      .def("replace_with_kernel",
           [](EditableModule& self, int op, const StatedProgram& stated, Ids arguments) {
             return self.replace_with_kernel(OpId{op}, stated, converted<ValueId>(arguments));
           })
      .def("rewrite_gemm",
           [](EditableModule& self, int op, bool zero, const arch::Architecture& arch) {
             const auto start = zero ? frontend::GemmStart::Zero : frontend::GemmStart::Any;
             return rewrite_gemm(self, OpId{op}, start, arch, driver::fastest_program);
           })
      .def("apply_patterns", apply_patterns);
}

const Submodule kMlir("mlir", [](py::module_& module) {
  py::class_<StatedProgram>(module, "StatedProgram")
      .def("check", [](const StatedProgram& self) { resolve(self); })
      .def("source",
           [](const StatedProgram& self) { return driver::Source{frontend::function_of(self)}; });
  py::class_<Recorder>(module, "Recorder")
      .def(py::init<std::string,
                    const std::vector<std::tuple<std::string, std::string, ir::Shape>>&>())
      .def("constant", &Recorder::constant)
      .def("compute", &Recorder::compute)
      .def("mac", &Recorder::mac)
      .def("load", &Recorder::load)
      .def("store", &Recorder::store)
      .def("load_raw", &Recorder::load_raw)
      .def("store_raw", &Recorder::store_raw)
      .def("finish", &Recorder::finish);
  bind_document(module);
  module.def("named_gemms", frontend::named_gemms);
});

}  // namespace
}  // namespace synapse::python
