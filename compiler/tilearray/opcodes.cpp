#include "compiler/tilearray/opcodes.h"

#include <string>

#include "compiler/ir/query.h"

namespace synapse::tilearray {

arch::Opcode opcode_for(const ir::Statement& statement, const ir::Op& op) {
  using arch::Opcode;
  if (op.operands.empty()) return Opcode::Nop;
  const bool takes_floats = ir::is_float(statement.ops[op.operands.back()].type);
  if (op.kind == ir::OpKind::Cast || op.kind == ir::OpKind::UnsignedCast) {
    if (takes_floats == ir::is_float(op.type)) return Opcode::Nop;
    return takes_floats ? Opcode::FloatToInt : Opcode::IntToFloat;
  }
  if (op.kind == ir::OpKind::Select) return Opcode::Select;
  std::string name = (takes_floats ? "f" : "") + std::string(ir::name(op.kind));
  std::erase(name, '_');
  const arch::Operation* found = arch::find_operation(name);
  return found == nullptr ? Opcode::Nop : found->opcode;
}

}  // namespace synapse::tilearray
