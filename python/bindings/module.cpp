#include "python/bindings/module.h"

#include <isl/version.h>

#include <map>
#include <string>

#include "support/error.h"

namespace py = pybind11;

namespace synapse::python {
namespace {

std::multimap<std::string, void (*)(py::module_&)>& submodules() {
  static std::multimap<std::string, void (*)(py::module_&)> registered;
  return registered;
}

/// A message may quote bytes that are not UTF-8, which pybind11's own translator cannot raise.
template <typename Error>
void add_exception(py::module_& module, const char* name, PyObject* base) {
  static const py::handle type = py::exception<Error>(module, name, base).release();
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      py::set_error(type, py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace"));
    }
  });
}

}  // namespace

Submodule::Submodule(const char* name, void (*bind)(py::module_&)) {
  submodules().emplace(name, bind);
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace synapse::python

PYBIND11_MODULE(_core, module) {
  synapse::python::add_exception<synapse::UserError>(module, "UserError", PyExc_ValueError);
  synapse::python::add_exception<synapse::InternalError>(module, "InternalError",
                                                         PyExc_RuntimeError);
  module.attr("__version__") = SYNAPSE_VERSION;
  module.def("isl_version", &isl_version);
  for (const auto& [name, bind] : synapse::python::submodules()) {
    py::module_ submodule = module.def_submodule(name.c_str());
    bind(submodule);
  }
}
