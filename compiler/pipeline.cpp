#include "compiler/pipeline.h"

#include "compiler/ir/query.h"
#include "compiler/passes/dead_fills.h"
#include "compiler/stages.h"

namespace synapse::compiler {
namespace {

/// Each method gives the function as it is after one stage, or the first refusal on the way.
class Pipeline {
 public:
  Pipeline(const Function& imported, const arch::Architecture& arch,
           const DataflowLibrary& dataflows, const CompileOptions& options)
      : expansion_(drop_dead_fills(imported), arch, !options.schedule),
        target_{arch, options, dataflows} {}

  const Function& simplified() const { return expansion_.function(); }
  OrRefusal<SplitFunction> in_nests() const { return split(expansion_, target_); }
  /// Starts again with a smaller expansion for as long as the array refuses one.
  OrRefusal<ScheduledFunction> scheduled() {
    for (;;) {
      allocate_buffers();
      Culprits culprits;
      OrRefusal<ScheduledFunction> result = in_nests().and_then(
          [&](const SplitFunction& nests) { return schedule(nests, target_, culprits); });
      if (result || !expansion_.retreat(culprits.part, culprits.statements, result.error()))
        return result;
    }
  }
  OrRefusal<LoweredFunction> lowered() { return scheduled().map(lower); }
  OrRefusal<MappedFunction> mapped() { return then(lowered(), map); }
  OrRefusal<codegen::Executable> emitted() { return then(mapped(), emit); }

 private:
  template <typename Before, typename After>
  OrRefusal<After> then(const OrRefusal<Before>& before,
                        OrRefusal<After> (*stage)(const Before&, const Target&)) const {
    if (!before) return pass_on(before);
    return stage(*before, target_);
  }

  void allocate_buffers() {
    allocations_.clear();
    for (const ir::Buffer& buffer : simplified().buffers)
      allocations_.push_back(
          {buffer.name, buffer.type, ir::static_shape(buffer), 0, target_.arch.is_packed()});
    target_.image_address = codegen::allocate(allocations_);
    target_.allocations = allocations_;
  }

  Expansion expansion_;
  std::vector<codegen::Allocation> allocations_;
  Target target_;
};

}  // namespace

const std::vector<std::string>& stage_names() {
  static const std::vector<std::string> names = {"import",   "simplify", "split",
                                                 "schedule", "lower",    "map"};
  return names;
}

OrRefusal<codegen::Executable> compile(const Function& imported, const arch::Architecture& arch,
                                       const DataflowLibrary& dataflows,
                                       const CompileOptions& options) {
  return Pipeline(imported, arch, dataflows, options).emitted();
}

OrRefusal<std::string> print_after(Stage stage, const Function& imported,
                                   const arch::Architecture& arch, const DataflowLibrary& dataflows,
                                   const CompileOptions& options) {
  Pipeline pipeline(imported, arch, dataflows, options);
  const auto text = [](const auto& value) { return to_string(value); };
  switch (stage) {
    case Stage::Import:
      return text(imported);
    case Stage::Simplify:
      return text(pipeline.simplified());
    case Stage::Split:
      return pipeline.in_nests().map(text);
    case Stage::Schedule:
      return pipeline.scheduled().map(text);
    case Stage::Lower:
      return pipeline.lowered().map(text);
    default:
      return pipeline.mapped().map(text);
  }
}

}  // namespace synapse::compiler
