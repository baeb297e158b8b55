#include "compiler/frontend/c/read.h"

#include <fmt/format.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/frontend/c/arguments.h"
#include "compiler/frontend/c/control.h"
#include "compiler/frontend/c/program.h"
#include "compiler/frontend/c/simplify.h"

namespace synapse::frontend::c {
namespace {

/// LLVM IR says only which parameters are pointers.
Signature signature_in(const llvm::Module& module, const std::string& name) {
  std::vector<const llvm::Function*> functions;
  std::vector<std::string> names;
  std::vector<bool> used;
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    functions.push_back(&function);
    names.push_back(function.getName() == name ? name : source_name(function));
    used.push_back(llvm::any_of(function.users(), [&](const llvm::User* user) {
      const auto* call = llvm::dyn_cast<llvm::Instruction>(user);
      return call == nullptr ||
             (call->getFunction() != &function && call->getFunction()->getName() != "main");
    }));
  }
  const std::size_t chosen = choose_function(module.getSourceFileName(), name, names, used);
  Signature signature{names[chosen], functions[chosen]->getName().str(),
                      module.getSourceFileName()};
  for (const llvm::Argument& parameter : functions[chosen]->args()) {
    signature.parameters.push_back({parameter.hasName()
                                        ? parameter.getName().str()
                                        : fmt::format("argument {}", parameter.getArgNo()),
                                    parameter.getType()->isPointerTy()});
  }
  return signature;
}

void check_types(const llvm::Function& function, const Signature& signature) {
  if (signature.returns_struct ||
      !(function.getReturnType()->isVoidTy() || scalar_type(function.getReturnType())))
    throw UserError(
        "{}: {} must return one number, or nothing; write other results through a pointer",
        signature.place, signature.name);
  const auto is_plain = [](const llvm::Argument& each) {
    return each.getType()->isPointerTy() || scalar_type(each.getType());
  };
  if (function.isVarArg() || function.arg_size() != signature.parameters.size() ||
      !llvm::all_of(function.args(), is_plain))
    throw UserError("{}: the parameters of {} must be a fixed list of numbers and pointers",
                    signature.place, signature.name);
}

std::string tensor_text(const Layout& layout) {
  return "tensor" + Object{"", layout}.type().substr(std::string_view("memref").size());
}

class FunctionWriter {
 public:
  explicit FunctionWriter(llvm::Function& function)
      : function_(function), instructions_(text_, function.getDataLayout()) {
    instructions_.move_to(function.front().front());
  }

  std::string write(const Signature& signature, const std::vector<Argument>& arguments,
                    const std::map<int, std::int64_t>& integers) {
    std::vector<std::string> parameters;
    parameters.reserve(arguments.size());
    for (int at = 0; at < std::ssize(arguments); ++at)
      parameters.push_back(parameter(at, arguments[at], integers));
    add_constants();
    add_locals();
    const std::optional<Named> result = write_blocks(function_, text_, instructions_);
    text_.line(result ? fmt::format("return {} : {}", result->name, ir::name(result->type))
                      : "return");
    const std::string returned =
        result ? fmt::format(" -> ({}{})", ir::name(result->type),
                             signature.returns_unsigned && result->type != ir::Type::I1
                                 ? " {synapse.unsigned}"
                                 : "")
               : "";
    std::string name = signature.name;
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    const llvm::DISubprogram* source = function_.getSubprogram();
    return fmt::format("{}{}func.func @{}({}){} {{\n{}}} loc({}:{}:0)\n", constants_,
                       instructions_.declarations(), string_literal(name),
                       fmt::join(parameters, ", "), returned, text_.written(),
                       string_literal(function_.getParent()->getSourceFileName()),
                       source != nullptr ? source->getLine() : 0);
  }

 private:
  std::string parameter(int at, const Argument& argument,
                        const std::map<int, std::int64_t>& integers) {
    const Object object{fmt::format("%arg{}", at), argument.layout};
    const ir::Type type = argument.layout.element;
    std::vector<std::string> notes;
    if (argument.layout.is_unsigned) notes.emplace_back("synapse.unsigned");
    if (integers.contains(at)) {
      notes.push_back(fmt::format("synapse.fixed = {} : i64", integers.at(at)));
    } else if (!argument.initial.empty()) {
      notes.push_back(fmt::format("synapse.initial = {} : {}", dense_text(argument.initial),
                                  tensor_text(argument.layout)));
    }
    if (argument.is_memory) {
      instructions_.add_object(argument.value, object);
    } else {
      instructions_.define(argument.value, {object.memref, type});
    }
    return fmt::format("{}: {} {{{}}}", object.memref,
                       argument.is_memory ? object.type() : std::string(ir::name(type)),
                       fmt::join(notes, ", "));
  }

  void add_constants() {
    for (const llvm::GlobalVariable& global : function_.getParent()->globals()) {
      const std::optional<Layout> layout =
          global.isConstant() ? layout_of(global.getValueType(), function_.getDataLayout())
                              : std::nullopt;
      const auto bytes = layout && is_used(&global) ? initial_bytes(global, *layout) : std::nullopt;
      if (!bytes || bytes->empty()) continue;
      const Object object{text_.fresh(layout->element).name, *layout};
      const std::string symbol = "@table." + object.memref.substr(1);
      constants_ += fmt::format("memref.global \"private\" constant {} : {} = {}\n", symbol,
                                object.type(), dense_text(*bytes));
      text_.line(
          fmt::format("{} = memref.get_global {} : {}", object.memref, symbol, object.type()));
      instructions_.add_object(&global, object);
    }
  }

  bool is_used(const llvm::Value* value) const {
    return llvm::any_of(value->users(), [&](const llvm::User* user) {
      const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
      return instruction != nullptr ? instruction->getFunction() == &function_
                                    : llvm::isa<llvm::ConstantExpr>(user) && is_used(user);
    });
  }

  void add_locals() {
    for (const llvm::Instruction& instruction : llvm::instructions(function_)) {
      const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      std::optional<Layout> layout =
          variable != nullptr ? layout_of(variable->getAllocatedType(), function_.getDataLayout())
                              : std::nullopt;
      if (!layout) continue;
      const auto* count = llvm::dyn_cast<llvm::ConstantInt>(variable->getArraySize());
      if (count == nullptr)
        fail(*variable,
             "the size of a local array must be a constant, or follow from integers that --in "
             "gives");
      if (variable->isArrayAllocation())
        layout->shape.insert(layout->shape.begin(), count->getSExtValue());
      const Object object{text_.fresh(layout->element).name, *layout};
      text_.line(fmt::format("{} = memref.alloca() : {}", object.memref, object.type()));
      instructions_.add_object(variable, object);
    }
  }

  llvm::Function& function_;
  Text text_;
  Instructions instructions_;
  std::string constants_;
};

}  // namespace
}  // namespace synapse::frontend::c

namespace synapse::frontend {

Translation translate(const std::string& path, const std::string& function,
                      const BuildOptions& options, const std::map<int, ir::TensorView>& given,
                      const std::string& llvm_ir) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> program = c::load_program(context, path, options, false, llvm_ir);
  const bool has_source = llvm_ir.empty() && !c::is_llvm_file(path);
  const c::Signature signature =
      has_source ? c::read_signature(path, function, options) : c::signature_in(*program, function);
  const auto defined = [&] {
    llvm::Function* found = program->getFunction(signature.symbol);
    return found != nullptr && !found->isDeclaration() ? found : nullptr;
  };
  if (defined() == nullptr) program = c::load_program(context, path, options, true, llvm_ir);
  if (defined() == nullptr)
    throw UserError("{}: Clang makes no code for {}; remove its `inline`", signature.place,
                    signature.name);
  llvm::Function& kernel = *defined();
  c::check_types(kernel, signature);

  std::vector<llvm::GlobalVariable*> variables = c::variables_of(kernel);
  std::erase_if(variables, [&](const llvm::GlobalVariable* variable) {
    const std::optional<c::Layout> layout =
        c::layout_of(variable->getValueType(), program->getDataLayout());
    return !layout || layout->bytes() == 0;
  });
  std::vector<c::Recorded> recorded;
  if (options.from_main) recorded = c::record_call(kernel, variables, *options.from_main);
  c::start_from_zero(*program);
  Translation made{.run_natively = c::native_run(kernel, variables)};
  const std::map<int, std::int64_t> integers =
      c::known_integers(kernel, signature, given, recorded);
  c::simplify(kernel, integers);
  made.mlir = c::FunctionWriter(kernel).write(
      signature, c::settle_arguments(kernel, signature, variables, given, recorded), integers);
  return made;
}

}  // namespace synapse::frontend
