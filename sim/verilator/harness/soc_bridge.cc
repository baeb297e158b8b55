// The bridge to `synapse_soc`.
#include "soc_bridge.h"

#include "simulation.inc"

namespace {

class VerilatedSoc final : public VerilatedSimulation<synapse::sim::SocBridge> {
 public:
  using VerilatedSimulation::VerilatedSimulation;

  synapse::sim::SocPins pins() override {
    Vtop& top = *top_;
    return {&top.rst_ni,
            {&top.cpu_rst_ni, &top.cpu_trap_o, &top.cpu_valid_o, &top.cpu_address_o,
             &top.cpu_wdata_o, &top.cpu_wstrb_o, &top.cpu_rdata_i},
            {{&top.m_axi_arvalid, &top.m_axi_araddr, &top.m_axi_arlen, &top.m_axi_arsize},
             {&top.m_axi_awvalid, &top.m_axi_awaddr, &top.m_axi_awlen, &top.m_axi_awsize},
             &top.m_axi_wvalid,
             &top.m_axi_wready,
             top.m_axi_wdata.data(),
             top.m_axi_wstrb.data(),
             &top.m_axi_bvalid,
             &top.m_axi_bresp,
             &top.m_axi_rvalid,
             &top.m_axi_rready,
             top.m_axi_rdata.data(),
             &top.m_axi_rresp,
             &top.m_axi_rlast},
            &top.executes_o,
            &top.position_o,
            &top.cycles_o};
  }
};

}  // namespace

extern "C" __attribute__((visibility("default"))) synapse::sim::SocBridge* synapse_make_bridge(
    std::uint32_t power_up_seed) {
  return new VerilatedSoc(power_up_seed);
}
