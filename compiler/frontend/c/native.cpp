#include "compiler/frontend/c/native.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cstring>

#include "compiler/frontend/c/program.h"
#include "support/files.h"
#include "support/process.h"
#include "support/temporary_folder.h"

namespace synapse::frontend::c {
namespace {

namespace fs = std::filesystem;

const std::map<std::string_view, std::string_view> kNativeSources = {
#include "native_sources.inc"
};

/// A copy of the program, to add calls to.
struct Copy {
  Copy(const llvm::Function& original, const std::vector<llvm::GlobalVariable*>& originals)
      : module(llvm::CloneModule(*original.getParent(), copies)),
        function(llvm::cast<llvm::Function>(copies[&original])),
        builder(module->getContext()) {
    llvm::StripDebugInfo(*module);
    for (const llvm::GlobalVariable* variable : originals)
      variables.push_back(llvm::cast<llvm::GlobalVariable>(copies[variable]));
    for (llvm::Function& each : *module) {
      if (each.hasAvailableExternallyLinkage()) each.setLinkage(llvm::GlobalValue::InternalLinkage);
      for (const char* key : {"target-cpu", "target-features", "tune-cpu"}) each.removeFnAttr(key);
    }
  }

  llvm::Value* size_of(llvm::Type* type) {
    return builder.getInt64(module->getDataLayout().getTypeAllocSize(type));
  }

  void note(llvm::Value* start, llvm::Value* size) {
    builder.CreateCall(module->getOrInsertFunction("synapse_note", builder.getVoidTy(),
                                                   builder.getPtrTy(), builder.getInt64Ty()),
                       {start, builder.CreateZExtOrTrunc(size, builder.getInt64Ty())});
  }

  void export_constant(const char* name, llvm::Constant* value) const {
    llvm::cast<llvm::GlobalVariable>(module->getOrInsertGlobal(name, value->getType()))
        ->setInitializer(value);
  }

  std::string bitcode() const {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    llvm::WriteBitcodeToFile(*module, stream);
    return bytes;
  }

  llvm::ValueToValueMapTy copies;
  std::unique_ptr<llvm::Module> module;
  llvm::Function* function;
  llvm::IRBuilder<> builder;
  std::vector<llvm::GlobalVariable*> variables;
};

/// Makes `program` in the folder. The optimiser stays off, as it would exploit what C leaves
/// undefined.
ProcessResult build(const fs::path& folder, const std::string& bitcode, const char* helper) {
  write_file(folder / "program.bc", bitcode);
  write_file(folder / helper, kNativeSources.at(helper));
  return run_process(
      {kClang, "-w", "-O1", "-Xclang", "-disable-llvm-passes", "-fPIC", "program.bc", helper, "-o",
       "program", "-ffunction-sections", "-Wl,--gc-sections", "-lm", "-lstdc++"},
      folder);
}

void note_allocation(Copy& copy, llvm::Instruction& instruction) {
  llvm::IRBuilder<>& builder = copy.builder;
  auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
  if ((call == nullptr && variable == nullptr) || !instruction.getInsertionPointAfterDef()) return;
  builder.SetInsertPoint(*instruction.getInsertionPointAfterDef());
  if (variable != nullptr)
    return copy.note(variable, builder.CreateMul(builder.CreateZExt(variable->getArraySize(),
                                                                    builder.getInt64Ty()),
                                                 copy.size_of(variable->getAllocatedType())));
  const llvm::StringRef name = call->getCalledOperand()->getName();
  const auto in = [&](int at) { return call->getArgOperand(at); };
  if (name == "posix_memalign")
    return copy.note(builder.CreateLoad(builder.getPtrTy(), in(0)), in(2));
  if (!call->getType()->isPointerTy()) return;
  if (name == "malloc" || name.starts_with("_Znwm") || name.starts_with("_Znam"))
    copy.note(call, in(0));
  if (name == "realloc" || name == "aligned_alloc" || name == "memalign" || name == "mmap")
    copy.note(call, in(1));
  if (name == "strdup" || name == "strndup")
    builder.CreateCall(copy.module->getOrInsertFunction("synapse_note_text", builder.getVoidTy(),
                                                        builder.getPtrTy()),
                       {call});
  if (name == "calloc") copy.note(call, builder.CreateMul(in(0), in(1)));
}

void add_recorder(Copy& copy, const fs::path& file) {
  llvm::IRBuilder<>& builder = copy.builder;
  std::vector<llvm::Instruction*> all;
  for (llvm::Function& each : *copy.module)
    llvm::append_range(all, llvm::make_pointer_range(llvm::instructions(each)));
  for (llvm::Instruction* instruction : all) {
    if (!instruction->getType()->isVoidTy()) note_allocation(copy, *instruction);
  }
  builder.SetInsertPoint(&copy.function->front().front());
  for (llvm::GlobalVariable& global : copy.module->globals()) {
    if (!global.isDeclaration() && !global.getName().starts_with("llvm."))
      copy.note(&global, copy.size_of(global.getValueType()));
  }
  std::vector<llvm::Value*> places;
  for (llvm::Argument& parameter : copy.function->args()) {
    places.push_back(&parameter);
    if (parameter.getType()->isPointerTy()) continue;
    places.back() = builder.CreateAlloca(parameter.getType());
    builder.CreateStore(&parameter, places.back());
    copy.note(places.back(), copy.size_of(parameter.getType()));
  }
  llvm::append_range(places, copy.variables);
  llvm::Value* list = builder.CreateAlloca(builder.getPtrTy(), builder.getInt32(places.size()));
  for (const auto [at, place] : llvm::enumerate(places))
    builder.CreateStore(place, builder.CreateConstGEP1_64(builder.getPtrTy(), list, at));
  builder.CreateCall(copy.module->getOrInsertFunction("synapse_record", builder.getVoidTy(),
                                                      builder.getInt32Ty(), builder.getPtrTy()),
                     {builder.getInt32(places.size()), list});
  copy.export_constant("synapse_file",
                       llvm::ConstantDataArray::getString(builder.getContext(), file.string()));
}

/// The kernel's arrays start as zeros in the reference too.
void zero_arrays(Copy& copy) {
  for (llvm::Function& each : *copy.module) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(each))) {
      auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (variable == nullptr || variable->isArrayAllocation() ||
          !variable->getAllocatedType()->isAggregateType())
        continue;
      copy.builder.SetInsertPoint(variable->getNextNode());
      copy.builder.CreateMemSet(variable, copy.builder.getInt8(0),
                                copy.size_of(variable->getAllocatedType()), {});
    }
  }
}

void add_caller(Copy& copy) {
  llvm::IRBuilder<>& builder = copy.builder;
  for (llvm::GlobalVariable* variable : copy.variables) {
    if (variable->isDeclaration())
      variable->setInitializer(llvm::Constant::getNullValue(variable->getValueType()));
  }
  for (const char* list :
       {"llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used"}) {
    if (llvm::GlobalVariable* global = copy.module->getGlobalVariable(list, true))
      global->eraseFromParent();
  }
  for (llvm::GlobalObject& global : copy.module->global_objects()) {
    if (global.isDeclaration()) continue;
    global.setLinkage(llvm::GlobalValue::InternalLinkage);
    global.setComdat(nullptr);
  }
  auto* caller = llvm::cast<llvm::Function>(
      copy.module->getOrInsertFunction("synapse_call", builder.getVoidTy(), builder.getPtrTy())
          .getCallee());
  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "", caller));
  const auto place = [&](std::size_t at) {
    return builder.CreateLoad(
        builder.getPtrTy(), builder.CreateConstGEP1_64(builder.getPtrTy(), caller->getArg(0), at));
  };
  std::vector<llvm::Value*> values;
  for (const llvm::Argument& parameter : copy.function->args()) {
    llvm::Value* own = place(values.size());
    values.push_back(
        parameter.getType()->isPointerTy() ? own : builder.CreateLoad(parameter.getType(), own));
  }
  for (const auto [at, variable] : llvm::enumerate(copy.variables))
    builder.CreateMemCpy(variable, {}, place(values.size() + at), {},
                         copy.size_of(variable->getValueType()));
  llvm::CallInst* result = builder.CreateCall(copy.function, values);
  result->setCallingConv(copy.function->getCallingConv());
  result->setAttributes(copy.function->getAttributes().removeFnAttributes(builder.getContext()));
  for (const auto [at, variable] : llvm::enumerate(copy.variables))
    builder.CreateMemCpy(place(values.size() + at), {}, variable, {},
                         copy.size_of(variable->getValueType()));
  std::size_t count = values.size() + copy.variables.size();
  if (!result->getType()->isVoidTy()) builder.CreateStore(result, place(count++));
  builder.CreateRetVoid();
  copy.export_constant("synapse_count", builder.getInt32(count));
}

std::string how_it_ended(const ProcessResult& result) {
  constexpr std::size_t kLongestOutput = 2000;
  const std::string_view output = result.output;
  return fmt::format("{}{}{}",
                     result.signal != 0 ? strsignal(result.signal)
                     : result.succeeded ? "it exited"
                                        : "it failed",
                     output.empty() ? "" : ", after this output:\n",
                     output.substr(output.size() - std::min(output.size(), kLongestOutput)));
}

std::optional<std::string> call_program(const fs::path& folder,
                                        std::span<const ir::TensorView> arguments) {
  const auto size_of = [](const ir::TensorView& view) -> std::uint64_t {
    return ir::element_count(view.shape) * ir::byte_size(view.type);
  };
  std::string file;
  for (const ir::TensorView& view : arguments) {
    const std::uint64_t size = size_of(view);
    file.append(reinterpret_cast<const char*>(&size), sizeof size)
        .append(reinterpret_cast<const char*>(view.data), size);
  }
  write_file(folder / "arguments", file);
  // Local arrays can be larger than the usual stack.
  const ProcessResult result =
      run_process({"prlimit", "--stack=1073741824:", folder / "program", "arguments"}, folder);
  if (!result.succeeded) return how_it_ended(result);
  file = read_file(folder / "arguments", file.size());
  const char* next = file.data();
  for (const ir::TensorView& view : arguments) {
    std::memcpy(view.data, next + sizeof(std::uint64_t), size_of(view));
    next += sizeof(std::uint64_t) + size_of(view);
  }
  return std::nullopt;
}

}  // namespace

std::vector<Recorded> record_call(const llvm::Function& function,
                                  const std::vector<llvm::GlobalVariable*>& variables,
                                  const std::string& command_line) {
  const std::string& path = function.getParent()->getSourceFileName();
  const llvm::Function* main = function.getParent()->getFunction("main");
  if (main == nullptr || main->isDeclaration())
    throw UserError("{} has no main for --from-main; add its file with --source", path);
  const TemporaryFolder folder;
  const fs::path file = fs::absolute(folder.path() / "arguments");
  Copy copy(function, variables);
  add_recorder(copy, file);
  if (const ProcessResult built = build(folder.path(), copy.bitcode(), "record.c");
      !built.succeeded)
    throw UserError("the program of {} does not link; add its other files with --source:\n{}", path,
                    built.output);

  llvm::BumpPtrAllocator storage;
  llvm::StringSaver saver(storage);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(command_line, saver, words);
  std::vector<std::string> command{fs::absolute(folder.path() / "program")};
  llvm::append_range(command, words);
  const ProcessResult result = run_process(command, ".");
  if (!result.succeeded || !fs::exists(file))
    throw UserError("{}: main did not get as far as a call of {}: {}", path, source_name(function),
                    how_it_ended(result));

  const std::string contents = read_file(file, std::size_t{1} << 32);
  std::vector<Recorded> recorded;
  for (std::span rest = std::as_bytes(std::span(contents)); !rest.empty();) {
    std::uint64_t head[2];
    std::memcpy(head, rest.data(), sizeof head);
    const std::span bytes = rest.subspan(sizeof head, head[1]);
    recorded.push_back({head[0], {bytes.begin(), bytes.end()}});
    rest = rest.subspan(sizeof head + head[1]);
  }
  return recorded;
}

NativeRun native_run(const llvm::Function& function,
                     const std::vector<llvm::GlobalVariable*>& variables) {
  Copy copy(function, variables);
  zero_arrays(copy);
  add_caller(copy);
  run_passes(*copy.module, "globaldce,function(sroa)");
  return [bitcode = copy.bitcode()](
             std::span<const ir::TensorView> arguments) -> std::optional<std::string> {
    const TemporaryFolder folder;
    const ProcessResult built = build(folder.path(), bitcode, "call.c");
    if (!built.succeeded) return "it does not link:\n" + built.output;
    return call_program(fs::absolute(folder.path()), arguments);
  };
}

}  // namespace synapse::frontend::c
