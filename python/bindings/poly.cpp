#include <pybind11/stl.h>

#include "compiler/ir/isl/context.h"
#include "compiler/schedule/code.h"
#include "compiler/schedule/schedule.h"
#include "compiler/schedule/transform.h"
#include "python/bindings/module.h"
#include "support/error.h"

namespace py = pybind11;

namespace synapse::poly {
namespace {

// synapse.isl holds ISL's own pointers, so objects cross as addresses: lent in, and given out.
using Address = std::uintptr_t;

template <typename Pointee>
auto borrow(Address address) {
  return isl::manage_copy(reinterpret_cast<Pointee*>(address));
}

template <typename Object>
Address give(Object object) {
  return reinterpret_cast<Address>(object.release());
}

template <typename... Arguments>
auto step(const char* name, TreeNode (*transform)(TreeNode, const std::string&, Arguments...)) {
  return [=](Schedule& schedule, const std::string& statement, Arguments... arguments) {
    schedule.replace(transform(schedule.tree(), statement, arguments...),
                     fmt::format("{} of {}", name, statement));
  };
}

TreeNode tile_by(TreeNode tree, const std::string& statement, const LoopName& first,
                 const std::vector<std::string>& sizes) {
  Tiling tiling;
  for (const std::string& size : sizes) tiling.sizes.push_back({size});
  return tile(std::move(tree), statement, first, tiling);
}

Ast ast_of(const Schedule& schedule, const std::string& splitting, Address known,
           const std::string& prefix, const std::optional<ir::Bindings>& tile_sizes) {
  const std::vector<std::string> names{"default", "atomic", "separate"};
  const auto found = std::ranges::find(names, splitting);
  if (found == names.end())
    throw UserError("splitting is default, atomic or separate, not '{}'", splitting);
  return generate_ast(
      tile_sizes ? strip_mine(schedule.tree(), *tile_sizes) : schedule.tree(),
      {static_cast<AstOptions::Splitting>(found - names.begin()), borrow<isl_set>(known), prefix});
}

void bind_poly(py::module_& module) {
  module.def("context", [] { return reinterpret_cast<Address>(context().get()); });
  py::class_<Ast>(module, "Ast")
      .def_property_readonly(
          "kind",
          [](const Ast& ast) {
            return std::array{
                "block", "for", "if", "let", "call", "mark"}[static_cast<int>(ast.kind)];
          })
      .def_readonly("name", &Ast::name)
      .def_readonly("values", &Ast::values)
      .def_readonly("children", &Ast::children)
      .def_readonly("parallel", &Ast::parallel)
      .def("__str__", &to_c);
  py::class_<Schedule>(module, "Schedule")
      .def(py::init([](Address order, Address reads, Address writes) {
        return Schedule(borrow<isl_schedule>(order), borrow<isl_union_map>(reads),
                        borrow<isl_union_map>(writes));
      }))
      .def("tree", [](const Schedule& self) { return give(to_schedule(self.tree())); })
      .def("replace",
           [](Schedule& self, Address tree) {
             self.replace(borrow<isl_schedule>(tree), "the schedule");
           })
      .def("statements", [](const Schedule& self) { return statement_names(self.tree()); })
      .def("loops",
           [](const Schedule& self, const std::string& statement) {
             return describe_loops(self.tree(), statement);
           })
      .def("dependences",
           [](const Schedule& self) {
             std::vector<std::tuple<std::string_view, std::string, Address>> all;
             for (const Dependence& one : self.dependences())
               all.emplace_back(name(one.kind), one.buffer, give(one.pairs));
             return all;
           })
      .def("interchange", step("interchange", interchange))
      .def("reverse", step("reverse", reverse))
      .def("skew", step("skew", skew))
      .def("shift", step("shift", shift))
      .def("tile", step("tile", tile_by))
      .def("unroll", step("unroll", unroll))
      .def("parallel", step("parallel", parallel))
      .def("fuse", step("fuse", fuse))
      .def("distribute", step("distribute", distribute))
      .def("ast", &ast_of);
}

const python::Submodule kPoly("poly", bind_poly);

}  // namespace
}  // namespace synapse::poly
