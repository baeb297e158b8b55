#include "support/process.h"

#include <pybind11/stl.h>

#include "python/bindings/module.h"
#include "support/interrupt.h"

namespace synapse::python {
namespace {

pybind11::tuple run_program(const std::vector<std::string>& arguments, const std::string& folder) {
  ProcessResult result;
  {
    const pybind11::gil_scoped_release released;
    result = run_process(arguments, folder);
  }
  return pybind11::make_tuple(result.succeeded, pybind11::bytes(result.output), result.signal);
}

void bind_process(pybind11::module_& module) {
  module.def("run", &run_program);
  pybind11::register_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Interrupted&) {
      // Python's own handler has the signal pending, and would otherwise raise a second time.
      if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
  });
}

const Submodule kProcess("process", bind_process);

}  // namespace
}  // namespace synapse::python
