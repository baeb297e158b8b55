#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "arch/image.h"

// A compiled kernel as a C header, for the driver in rtl/firmware.
namespace synapse::rtl {

/// Words that the driver loads once. With no `words`, it zeroes them before each run.
struct Segment {
  arch::Address address = 0;
  std::uint64_t count = 0;
  std::vector<std::uint32_t> words;
};

/// An argument or a result, as a member of the struct that is the kernel's memory.
struct Member {
  std::string declaration;  ///< As `float arg0[4][8]`.
  std::string remark;
  arch::Address address = 0;
  std::uint64_t words = 0;
};

struct FirmwareKernel {
  std::string name;  ///< Any text; an identifier is made of it.
  std::vector<arch::Image> images;
  std::uint64_t memory_words = 0;
  std::vector<Segment> data;
  std::vector<Member> members;
};

/// Its memory, in whole rows of the widest bus: a window that ends inside one is read slowly there.
std::uint64_t window_words(const FirmwareKernel& kernel);

std::string kernel_header(const arch::Architecture& arch, const FirmwareKernel& kernel);

}  // namespace synapse::rtl
