#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "compat/array_backend.h"
#include "compat/loops.h"
#include "compiler/backend/array/useful_macs.h"
#include "compiler/schedule/search/alternatives.h"
#include "compiler/schedule/search/block_search.h"
#include "mappings/dataflow.h"

// The compiler's driver and search, as they were when they lived in mappings/. Where a successor
// in compiler/ returns a refusal, these throw it as a UserError.
namespace synapse::mappings {

using codegen::useful_macs;
using compiler::as_written;
using compiler::block_sizes;
using compiler::CompileOptions;
using compiler::Dataflow;
using compiler::Estimate;
using compiler::Estimator;
using compiler::LoopOrigin;
using compiler::name;
using compiler::NestProgram;
using compiler::to_text;
using loops::Contraction;
using loops::TensorAccess;
using Candidate = compiler::RankedShape;

codegen::Executable compile(const ir::Kernel& kernel, const arch::Architecture& arch,
                            const CompileOptions& options = {});
codegen::Executable compile(std::span<const ir::Buffer> buffers,
                            std::span<const std::variant<ir::Kernel, mapper::Mapped>> parts,
                            const arch::Architecture& arch, const CompileOptions& options = {});
/// The allocations are the program's tensors, in order.
codegen::Executable compile(const mapper::Mapped& mapped, const arch::Architecture& arch,
                            const CompileOptions& options = {});

std::optional<Contraction> match_contraction(const ir::Kernel& kernel, const loops::Nest& nest);
NestProgram map_contraction(Contraction contraction, Dataflow dataflow,
                            const arch::Architecture& arch);
/// Nothing unless the kernel is one contraction. `Auto` means weight-stationary.
std::optional<mapper::Mapped> map_contraction(const ir::Kernel& kernel,
                                              const arch::Architecture& arch,
                                              Dataflow dataflow = Dataflow::Auto);

struct Target {
  const arch::Architecture& arch;
  const CompileOptions& options;
  std::span<const codegen::Allocation> allocations;
  arch::Address image_address = 0;

  codegen::Generated generate(std::span<const codegen::Step> steps) const {
    return codegen::generate(steps, allocations, image_address, arch);
  }
  std::optional<double> judge(const arch::Image& image) const;
};

std::vector<NestProgram> alternatives(const ir::Kernel& kernel, const loops::Nest& nest,
                                      const Target& target);
NestProgram lower_generally(const ir::Kernel& kernel, const loops::Nest& nest,
                            const Target& target);
std::vector<Candidate> candidate_tilings(const NestProgram& lowered, const arch::Architecture& arch,
                                         const CompileOptions& options);

struct Scheduled {
  NestProgram lowered;
  codegen::Tiling tiling;
  double cycles = 0;
  double traffic = 0;
};

Scheduled auto_schedule(std::span<const NestProgram> alternatives, const Target& target);
/// The step that runs the last of the shared loops around `body`.
codegen::Step repeat(std::span<const tilearray::Loop> shared, std::vector<codegen::Step> body);

struct Plan {
  std::vector<codegen::Step> steps;
  std::vector<codegen::KernelSummary> kernels;
  std::vector<mapper::Mapped> mapped;
  std::string schedule;

  void append(Plan other);
  /// Records one program; `blocks` is how it was cut.
  void describe(const NestProgram& lowered, std::string blocks);
};

Plan plan_items(const ir::Kernel& kernel, std::span<const loops::Item> items, const Target& target);
Plan plan_program(const mapper::Mapped& mapped, const Target& target);

struct FusionMember {
  const loops::Nest* nest = nullptr;
  std::vector<NestProgram> lowerings;
  Scheduled alone;
};

struct Fused {
  std::size_t count = 0;
  Plan plan;
};

std::optional<Fused> fuse_leading(const ir::Kernel& kernel, std::span<const FusionMember> run,
                                  const Target& target);

isl::multi_aff to_iterations(const ir::Statement& statement, const NestProgram& lowered);
isl::schedule schedule_tree(const loops::Nest& nest, const NestProgram& lowered,
                            const codegen::Tiling& tiling);
/// Throws InternalError where the order breaks a dependence of a contraction. A sum over several
/// loops may be reordered; one over a single loop keeps its order.
void check_contraction_schedule(const ir::Kernel& kernel, const loops::Nest& nest,
                                const isl::schedule& schedule);

}  // namespace synapse::mappings
