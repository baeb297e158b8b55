#pragma once

#include <cstdint>
#include <span>
#include <systemc>
#include <tlm>

// Whole words over the generic payload.
namespace synapse::sim {

/// The payload then refers to the words, and has no response yet.
inline void describe_access(tlm::tlm_generic_payload& payload, tlm::tlm_command command,
                            std::uint64_t byte_address, std::span<std::uint32_t> words) {
  payload.set_command(command);
  payload.set_address(byte_address);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(words.data()));
  payload.set_data_length(words.size_bytes());
  payload.set_streaming_width(words.size_bytes());
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

/// Whether a payload is a plain access to whole words among so many.
inline tlm::tlm_response_status check_access(const tlm::tlm_generic_payload& payload,
                                             std::uint64_t words) {
  const std::uint64_t address = payload.get_address();
  const std::uint64_t bytes = payload.get_data_length();
  if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (bytes % 4 != 0 || payload.get_streaming_width() < bytes) return tlm::TLM_BURST_ERROR_RESPONSE;
  const bool inside = address % 4 == 0 && address / 4 + bytes / 4 <= words;
  return inside ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE;
}

}  // namespace synapse::sim
