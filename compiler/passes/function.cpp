#include "compiler/passes/function.h"

#include "compiler/ir/query.h"
#include "compiler/tilearray/print.h"

namespace synapse::compiler {

std::string to_string(const Function& function) {
  std::string text;
  for (const Part& part : function.parts) {
    const auto* kernel = std::get_if<ir::Kernel>(&part);
    text += kernel != nullptr ? ir::to_string(*kernel)
                              : tilearray::to_string(std::get<mapper::Mapped>(part).program);
  }
  return text;
}

}  // namespace synapse::compiler
