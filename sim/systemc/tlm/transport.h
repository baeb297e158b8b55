#pragma once

#include <cstdint>
#include <span>
#include <systemc>
#include <tlm>

// Plain accesses over the generic payload.
namespace synapse::sim {

/// The payload then refers to the bytes, and has no response yet.
inline void describe_bytes(tlm::tlm_generic_payload& payload, tlm::tlm_command command,
                           std::uint64_t byte_address, std::span<std::byte> bytes) {
  payload.set_command(command);
  payload.set_address(byte_address);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
  payload.set_data_length(bytes.size());
  payload.set_streaming_width(bytes.size());
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

inline void describe_access(tlm::tlm_generic_payload& payload, tlm::tlm_command command,
                            std::uint64_t byte_address, std::span<std::uint32_t> words) {
  describe_bytes(payload, command, byte_address, std::as_writable_bytes(words));
}

/// Whether a payload is a plain access within so many words, in multiples of `grain` bytes.
inline tlm::tlm_response_status check_access(const tlm::tlm_generic_payload& payload,
                                             std::uint64_t words, std::uint64_t grain = 4) {
  const std::uint64_t address = payload.get_address();
  const std::uint64_t bytes = payload.get_data_length();
  if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (bytes % grain != 0 || payload.get_streaming_width() < bytes)
    return tlm::TLM_BURST_ERROR_RESPONSE;
  const bool inside = address % grain == 0 && address <= 4 * words && bytes <= 4 * words - address;
  return inside ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE;
}

}  // namespace synapse::sim
